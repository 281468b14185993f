import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// The host's layers, each with those that it may import.
const libraries = ["base", "kube", "store", "sandbox"];
const runtime = [...libraries, "engine", "catalog", "operate", "inspector", "webhooks"];
const hostLayers = {
  base: [],
  kube: ["base"],
  store: ["base", "kube"],
  sandbox: ["base"],
  engine: libraries,
  catalog: [...libraries, "engine"],
  operate: [...libraries, "engine"],
  inspector: [...libraries, "engine"],
  webhooks: [...libraries, "engine", "catalog"],
  // All that `run` loads is here and above.
  app: runtime,
  testenv: ["base", "kube"],
  admin: [...runtime, "app"],
  author: [...runtime, "app", "testenv", "admin"],
  demo: [...runtime, "app", "testenv", "admin", "author"],
  cli: [...runtime, "app", "testenv", "admin", "demo", "author"],
};

// The engine's inner layers, lowest first. Each may import those in the rows above it, and none the engine's root.
const engineRows = [
  ["model"],
  ["ownership"],
  ["cache"],
  ["diff", "auth", "report"],
  ["endpoints"],
  ["state"],
  ["gate"],
  ["context"],
  ["read", "resolve", "execute"],
  ["call", "lifecycle"],
  ["controller", "hooks"],
  ["preview"],
];
const engineLayers = Object.fromEntries(
  engineRows.flatMap((row, index) => row.map((layer) => [layer, engineRows.slice(0, index).flat()])),
);
const engineRoot = {
  regex: "^(\\.\\./)+(engine|running-plugin)\\.js$",
  message: "the engine's layers may not import its root",
};

const forbid = (...patterns) => ({ "no-restricted-imports": ["error", { patterns }] });

function upwardImports(layers, layer) {
  const allowed = layers[layer];
  const others = Object.keys(layers).filter((other) => other !== layer && !allowed.includes(other));
  const message = `${layer} may import only: ${allowed.join(", ") || "its own files"}`;
  return others.length > 0 ? [{ regex: `^(\\.\\./)+(${others.join("|")})/`, message }] : [];
}

const oneWayImports = Object.keys(hostLayers).map((layer) => ({
  files: [`host/${layer}/**`],
  rules: forbid(...upwardImports(hostLayers, layer)),
}));

const engineImports = Object.keys(engineLayers).map((layer) => ({
  files: [`host/engine/${layer}/**`],
  rules: forbid(...upwardImports(hostLayers, "engine"), ...upwardImports(engineLayers, layer), engineRoot),
}));

// Only the gate builds a request that deletes a user's object. The other files here delete the host's own records,
// or are the public Store, an API server and its test client.
const mayDelete = [
  "host/engine/gate/gate.ts",
  "host/engine/state/config-map-store.ts",
  "host/catalog/last-good/*.ts",
  "host/operate/election/*.ts",
  "host/webhooks/{leftovers,objects,unregister}.ts",
  "host/store/public/store.ts",
  "host/testenv/**",
  "host/author/fixtures/*.ts",
];
const onlyTheGate = "only the gate may build a request that deletes or evicts";
const deleteRequests = [
  {
    selector: "Property:matches([key.name='method'], [key.value='method']) Literal[value='DELETE']",
    message: onlyTheGate,
  },
  {
    selector: ":matches(VariableDeclarator, AssignmentExpression, TSAsExpression) > Literal[value='DELETE']",
    message: onlyTheGate,
  },
  { selector: "Literal[value='Eviction'], TemplateElement[value.raw='DELETE']", message: onlyTheGate },
  { selector: "ImportDeclaration[source.value=/gate.js$/] > ImportNamespaceSpecifier", message: onlyTheGate },
];
// `children --delete` is a person's own decision, and so skips the gate's rules.
const ungatedRequests = { selector: "ImportSpecifier[imported.name='deleteRequest']", message: onlyTheGate };
const waiting = { selector: "AwaitExpression, [async=true]", message: "a change set is worked out without waiting" };
const forbidSyntax = (...entries) => ({ "no-restricted-syntax": ["error", ...entries] });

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
  ...engineImports,
  { files: ["host/**"], ignores: mayDelete, rules: forbidSyntax(...deleteRequests, ungatedRequests) },
  { files: ["host/admin/children/removal.ts"], rules: forbidSyntax(...deleteRequests) },
  { files: ["host/engine/{diff,ownership}/**"], rules: forbidSyntax(...deleteRequests, ungatedRequests, waiting) },
  {
    files: ["plugins/**"],
    rules: forbid({ regex: "(^|/)(host|dist)/", message: "a plugin imports only the SDK and its own files" }),
  },
  // It has the ABI's types from the host. An import of the host's code would not bundle.
  { files: ["plugins/sdk-typescript/**"], rules: forbid({ regex: "(^|/)(host|dist)/", allowTypeImports: true }) },
  // AssemblyScript's 64-bit literals are exact.
  {
    files: ["plugins/**/*.ts", "test/**/*.ts", "host/author/init/template/**/*.ts"],
    rules: { "no-loss-of-precision": "off" },
  },
);
