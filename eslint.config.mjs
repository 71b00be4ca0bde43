import js from "@eslint/js";

// The page's scripts are joined into one, so they share their names. tsc finds those that are missing.
export default [js.configs.recommended, {
  files: ["src/**/*.js"],
  languageOptions: { sourceType: "script" },
  rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }], eqeqeq: "error" },
}];
