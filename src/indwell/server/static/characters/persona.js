// Who the character is, and how it talks in each language.

import { Rows } from "../common/rows.js";
import { confirmed } from "../common/confirm.js";
import { element, setText, withCode } from "../common/dom.js";
import { button, columns, group, hint, listField, row, stack, textField } from "./fields.js";
import { keyFor, languageName, languageOptions } from "./languages.js";

const MAX_NAME_CHARACTERS = 80;
/** For the persona, its examples and the constant lore together. */
const MAX_PERSONA_CHARACTERS = 6000;

const listFor = (table, language) => (table[keyFor(table, language)] ??= []);

function showCount(count, { personas, examples, lore }, language) {
  const constant = lore.filter((entry) => entry.constant).map(({ text }) => text);
  const used = [...[personas[language], ...listFor(examples, language).flat(), ...constant].join("")].length;
  const over = used > MAX_PERSONA_CHARACTERS;
  const counted = `${used.toLocaleString("en")} of ${MAX_PERSONA_CHARACTERS.toLocaleString("en")} characters`;
  setText(count, `${counted}, with the examples and the lore that is always known.${over ? " The rest is left out." : ""}`);
  count.classList.toggle("over", over);
}

function examplesField(pairs) {
  const fields = (at) =>
    columns(textField("Someone says", pairs[at], 0, { long: true }), textField("The reply", pairs[at], 1, { long: true }));
  const list = listField(pairs, { noun: "example", blank: () => ["", ""], fields });
  return group("Example exchanges", "A small model copies these far better than it follows a description.", list);
}

function greetingsField(lines) {
  const fields = (at) => textField(`Greeting ${at + 1}`, lines, at, { long: true });
  return group("Greetings", "How it opens a new conversation.", listField(lines, { noun: "greeting", blank: () => "", fields }));
}

async function removeLanguage(draft, language) {
  const text = ["Its persona, examples, greetings and voice go with it when you save."];
  if (!(await confirmed({ title: `Remove ${languageName(language)}?`, text, action: "Remove" }))) return;
  for (const table of ["personas", "examples", "greetings", "voice"]) delete draft.values[table][language];
  draft.changed();
}

function createLanguage(draft, language) {
  const { personas, examples, greetings } = draft.values;
  const name = languageName(language);
  const count = hint();
  const remove = button(`Remove ${name}`, () => removeLanguage(draft, language), { class: "quiet danger" });
  const advice = "Write to the character: “You are…”. `{{char}}` becomes its name, and `{{user}}` the person's.";
  const persona = textField(`Persona in ${name}`, personas, language, { long: true, class: "tall" });
  const root = element(
    "details",
    { class: "language" },
    element("summary", {}, name),
    stack(
      element("div", {}, persona, count, hint(...withCode(advice))),
      examplesField(listFor(examples, language)),
      greetingsField(listFor(greetings, language)),
      remove,
    ),
  );
  root.open = !personas[language] || language === Object.keys(personas)[0];
  return {
    root,
    update() {
      showCount(count, draft.values, language);
      remove.hidden = Object.keys(personas).length === 1;
    },
  };
}

export function personaSection({ draft, voices }) {
  const { character, personas } = draft.values;
  const list = stack();
  const languages = new Rows(list, (language) => createLanguage(draft, language));
  const choice = element("select", { "aria-label": "Language to add" }, new Option("Another language…", ""));
  choice.append(...languageOptions(voices.languages));
  const add = button("Add language", () => {
    personas[choice.value] = "";
    choice.value = "";
    draft.changed();
    list.lastElementChild.querySelector("textarea").focus();
  });
  draft.watch(() => {
    languages.show(Object.keys(personas));
    for (const option of choice.options) option.disabled = option.value in personas;
    add.disabled = !choice.value;
  });
  const identity = stack(
    columns(textField("Name", character, "name", { maxlength: MAX_NAME_CHARACTERS }), textField("Author", character, "author")),
    textField("Description", character, "description", { long: true, placeholder: "Shown in the gallery, never to the model" }),
  );
  return [identity, stack(list, row(choice, add))];
}
