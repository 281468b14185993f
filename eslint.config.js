import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// Each room of the host, and the rooms that it may import.
const below = {
  base: [],
  kube: ["base"],
  store: ["base", "kube"],
  sandbox: ["base"],
  engine: ["base", "kube", "store", "sandbox"],
  catalog: ["base", "kube", "store", "sandbox", "engine"],
  operate: ["base", "kube", "store", "sandbox", "engine"],
  kit: ["base", "kube", "store", "sandbox", "engine", "catalog", "operate"],
  cli: ["base", "kube", "store", "sandbox", "engine", "catalog", "operate", "kit"],
};

const forbid = (regex, message) => ({ "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] });

const oneWayImports = Object.entries(below).flatMap(([room, allowed]) => {
  const others = Object.keys(below).filter((other) => other !== room && !allowed.includes(other));
  if (others.length === 0) return [];
  const rules = forbid(`^(\\.\\./)+(${others.join("|")})/`, `host/${room} may import only: ${allowed.join(", ")}`);
  return [{ files: [`host/${room}/**`], rules }];
});

export default typescript.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  {
    files: ["**/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  ...oneWayImports,
  { files: ["plugins/**"], rules: forbid("(^|/)(host|dist)/", "a plugin imports only the SDK and its own files") },
  // AssemblyScript's 64-bit literals are exact.
  { files: ["plugins/**/*.ts", "test/**/*.ts", "host/kit/template/**/*.ts"], rules: { "no-loss-of-precision": "off" } },
);
