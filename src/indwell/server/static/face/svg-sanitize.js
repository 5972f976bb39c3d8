// A pack is untrusted, so its drawing is rebuilt from an allowlist instead of being cleaned.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MAX_ELEMENTS = 4000;

const words = (text) => new Set(text.trim().split(/\s+/));
const ELEMENTS = words(`
  g defs path circle ellipse rect line polyline polygon
  linearGradient radialGradient stop clipPath`);
const ATTRIBUTES = words(`
  viewBox transform d points x y x1 y1 x2 y2 cx cy r rx ry fx fy width height opacity
  fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-linecap stroke-linejoin
  stroke-miterlimit stroke-dasharray stroke-dashoffset paint-order clip-path clip-rule
  clipPathUnits gradientUnits gradientTransform spreadMethod offset stop-color stop-opacity`);
const FUNCTIONS = words("rgb rgba hsl hsla matrix translate scale rotate skewX skewY");

let idCount = 0;

/** Ids belong to the whole page, which may show several drawings at once. */
export const uniqueId = () => `face-${++idCount}`;

/** Creates an SVG element with the given attributes. */
export function svgElement(name, attributes = {}) {
  const element = document.createElementNS(SVG_NAMESPACE, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/** The value to use, or null when it could refer to anything outside the drawing. */
function safeValue(value, idPrefix) {
  const reference = /^url\(#([\w.-]+)\)$/.exec(value.trim());
  if (reference) return `url(#${idPrefix}${reference[1]})`;
  // A CSS escape can spell "url" without its letters.
  if (value.includes("\\")) return null;
  const calls = value.split("(").slice(0, -1);
  const names = calls.map((before) => before.trimEnd().split(/[\s,)]/).pop());
  return names.every((name) => FUNCTIONS.has(name)) ? value : null;
}

function copy(source, idPrefix) {
  const element = svgElement(source.localName);
  for (const { name, value } of source.attributes) {
    if (name === "id") {
      element.id = idPrefix + value;
    } else if (ATTRIBUTES.has(name) || /^data-[\w-]+$/.test(name)) {
      const safe = safeValue(value, idPrefix);
      if (safe !== null) element.setAttribute(name, safe);
    }
  }
  for (const child of source.children) {
    if (child.namespaceURI === SVG_NAMESPACE && ELEMENTS.has(child.localName)) {
      element.append(copy(child, idPrefix));
    }
  }
  return element;
}

/**
 * Returns an inert copy of a drawing: shapes, gradients, clips and rigging only.
 * @param {string} markup
 * @returns {SVGSVGElement}
 * @throws {Error} With a reason for the pack's author, when the file cannot be used.
 */
export function sanitizeSvg(markup) {
  if (markup.includes("<!ENTITY")) throw new Error("it declares XML entities");
  const parsed = new DOMParser().parseFromString(markup, "image/svg+xml");
  const root = parsed.documentElement;
  const isSvg = root.namespaceURI === SVG_NAMESPACE && root.localName === "svg";
  if (!isSvg || parsed.querySelector("parsererror")) throw new Error("it is not valid SVG");
  if (root.querySelectorAll("*").length > MAX_ELEMENTS) {
    throw new Error(`it has more than ${MAX_ELEMENTS} elements`);
  }
  const svg = copy(root, `${uniqueId()}-`);
  if (!svg.viewBox.baseVal?.height) throw new Error("it has no viewBox");
  // The page decides where the face goes and how large it is.
  for (const name of ["width", "height", "transform"]) svg.removeAttribute(name);
  return svg;
}
