import { byId, element } from "./dom.js";
import { placeStop } from "./stop.js";

/** Every page, in the order shown. */
const PAGES = [
  { path: "/", label: "Talk" },
  { path: "/characters", label: "Characters" },
  { path: "/memory", label: "Memory" },
  { path: "/household", label: "Household" },
  { path: "/bodies", label: "Bodies" },
];

/** The address of one memory. */
export const memoryLink = (key) => `/memory#${encodeURIComponent(key)}`;

/** Fills #pages with a link to each page, and puts the Stop button after it. */
export function showNavigation() {
  const link = ({ path, label }) =>
    element("a", { href: path, "aria-current": path === location.pathname ? "page" : "false" }, label);
  byId("pages").replaceChildren(...PAGES.map(link));
  placeStop();
}
