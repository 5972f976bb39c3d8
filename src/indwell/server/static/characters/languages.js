const names = new Intl.DisplayNames(["en"], { type: "language" });

/** Without its region. */
export const primary = (code) => code.split(/[-_]/)[0];

/** The key under which a table by language serves this one: "en" and "en-gb" serve each other. */
export const keyFor = (table, code) =>
  code in table ? code : (Object.keys(table).find((key) => primary(key) === primary(code)) ?? code);

export function languageName(code) {
  try {
    return names.of(code.replaceAll("_", "-"));
  } catch {
    return code;
  }
}

/** Options for a select, in the order of their names. */
export const languageOptions = (codes) =>
  codes.map((code) => new Option(languageName(code), code)).sort((one, other) => one.text.localeCompare(other.text));
