import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    { rules: { eqeqeq: "error", "max-len": ["error", 100], "prefer-const": "error" } },
    { files: ["examples/**"], languageOptions: { globals: globals.nodeBuiltin } },
    { files: ["http/status_page/**"], languageOptions: { globals: globals.browser } },
];
