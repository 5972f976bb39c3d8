import js from "@eslint/js";
import globals from "globals";

// Text from users, packs and models must never reach the HTML parser.
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Build DOM nodes instead.",
}));

export default [
  { ignores: [".venv/", "dist/", "src/indwell/server/static/vendor/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 250],
      "max-lines-per-function": ["error", 50],
      "no-restricted-properties": ["error", ...markupSinks],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["**/*-worklet.js"], languageOptions: { globals: globals.audioWorklet } },
];
