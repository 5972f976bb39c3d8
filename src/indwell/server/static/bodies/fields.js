// Form fields for the properties of a JSON schema.

import { element } from "../common/dom.js";
import { spaced, titled } from "./words.js";

function choice(options, schema) {
  const input = element("select", {}, ...options.map((option) => element("option", {}, spaced(option))));
  input.selectedIndex = Math.max(0, options.indexOf(schema.default));
  return { input, read: () => options[input.selectedIndex] };
}

function number({ type, minimum = "", maximum = "", default: value = "" }) {
  const input = element("input", { type: "number", min: minimum, max: maximum, step: type === "integer" ? 1 : "any", value });
  return { input, read: () => (input.value ? input.valueAsNumber : undefined) };
}

function flag(schema) {
  const input = element("input", { type: "checkbox" });
  input.checked = Boolean(schema.default);
  return { input, read: () => input.checked };
}

function json(schema) {
  const input = element("textarea", { spellcheck: "false", placeholder: "JSON" }, JSON.stringify(schema.default) ?? "");
  const read = () => (input.value ? JSON.parse(input.value) : undefined);
  input.addEventListener("input", () => {
    try {
      read();
      input.setCustomValidity("");
    } catch (error) {
      input.setCustomValidity(`This is not JSON: ${error.message}`);
    }
  });
  return { input, read };
}

function fieldFor(schema) {
  if (schema.enum || "const" in schema) return choice(schema.enum ?? [schema.const], schema);
  if (schema.type === "integer" || schema.type === "number") return number(schema);
  return schema.type === "boolean" ? flag(schema) : json(schema);
}

/**
 * A form with a field for each property, and `button` after them.
 * @returns {{form: HTMLFormElement, read: () => object}} `read` leaves out what was left empty.
 */
export function commandForm({ properties = {}, required = [] }, button) {
  const fields = Object.entries(properties).map(([name, schema]) => {
    const { input, read } = fieldFor(schema);
    const isFlag = input.type === "checkbox";
    const title = schema.title ?? titled(name);
    if (schema.description) input.title = schema.description;
    Object.assign(input, { name, required: required.includes(name) && !isFlag });
    return { name, read, label: isFlag ? element("label", { class: "check" }, input, title) : element("label", {}, title, input) };
  });
  const form = element("form", { class: "command", "aria-label": button.textContent }, ...fields.map(({ label }) => label), button);
  return { form, read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()])) };
}
