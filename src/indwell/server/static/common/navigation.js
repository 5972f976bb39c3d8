import { byId, element } from "./dom.js";

/** Every page, in the order shown. */
const PAGES = [
  { path: "/", label: "Talk" },
  { path: "/memory", label: "Memory" },
];

/** The address of one memory. */
export const memoryLink = (key) => `/memory#${encodeURIComponent(key)}`;

/** Fills #pages with a link to each page. */
export function showNavigation() {
  const link = ({ path, label }) =>
    element("a", { href: path, "aria-current": path === location.pathname ? "page" : "false" }, label);
  byId("pages").replaceChildren(...PAGES.map(link));
}
