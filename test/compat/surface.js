// The names that others write against. Each function gives a sorted list, to which a later release may only add.
import path from "node:path";
import ts from "typescript";
import { launch } from "../support/host.js";

const ENTRY_POINTS = {
  reconcilium: "host/index.ts",
  "reconcilium/testing": "host/testing.ts",
  "reconcilium/sdk": "plugins/sdk/index.ts",
  "reconcilium/sdk/kinds": "plugins/sdk/kinds/index.ts",
  "reconcilium/sdk/testing": "plugins/sdk/testing.ts",
};
const sorted = (names) => [...new Set(names)].sort();

function isPublic({ name, declarations = [] }) {
  const isHidden = (node) =>
    ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier ||
    ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");
  return /^[a-z]/i.test(name) && name !== "prototype" && !declarations.some(isHidden);
}

/** The values and types that the checkout in `root` exports, and their members. */
export function exportsOf(root) {
  const files = Object.values(ENTRY_POINTS).map((file) => path.join(root, file));
  const options = { noLib: true, types: [], module: ts.ModuleKind.Preserve };
  const host = ts.createCompilerHost(options);
  // The libraries' types take seconds to read, and add no name of ours.
  host.fileExists = (file) => !file.startsWith(path.join(root, "node_modules")) && ts.sys.fileExists(file);
  const program = ts.createProgram(files, options, host);
  const checker = program.getTypeChecker();
  return sorted(
    Object.keys(ENTRY_POINTS).flatMap((specifier, index) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(files[index]))).flatMap((alias) => {
        const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
        const isValue = symbol.flags & ts.SymbolFlags.Value && !alias.declarations.some(ts.isTypeOnlyExportDeclaration);
        const members = [
          ...checker.getDeclaredTypeOfSymbol(symbol).getProperties(),
          ...(symbol.exports?.values() ?? []),
        ];
        return [
          `${specifier} ${alias.name}`,
          ...(isValue ? [`${specifier} ${alias.name} (value)`] : []),
          // The generated classes have thousands, which are Kubernetes's own names.
          ...(specifier.endsWith("/kinds") ? [] : members)
            .filter(isPublic)
            .map(({ name }) => `${specifier} ${alias.name}.${name}`),
        ];
      }),
    ),
  );
}

/** Each command, and each spelling of its flags with whether it takes a value. */
export async function commandsOf(main) {
  const help = async (...args) => (await launch(process.execPath, [main, ...args, "--help"]).exited).stdout;
  const commands = (await help()).split("\nCommands:")[1].match(/(?<=^ {2})[a-z][-\w]*/gm);
  const names = [];
  for (const command of commands.filter((name) => name !== "help")) {
    const flags = (await help(command)).matchAll(/^ {2}(?:(-\w), )?(--[-\w]+)(?: ([<[]))?/gm);
    for (const [, short, long, bracket] of flags) {
      const value = { "<": " VALUE", "[": " [VALUE]" }[bracket] ?? "";
      for (const flag of [short, long].filter(Boolean)) names.push(`${command} ${flag}${value}`);
    }
  }
  return sorted(names);
}

/** Each metric's type and labels. The runtime's own depend on the system and on Node's version. */
export async function metricsOf(host) {
  const lines = (await host.get("/metrics")).text.split("\n");
  const names = lines.flatMap((line) => {
    if (line.startsWith("#")) return /^# TYPE (.*)/.exec(line)?.[1] ?? [];
    const labels = [...line.matchAll(/(\w+)="(?:[^"\\]|\\.)*"/g)];
    return labels.map(([, label]) => `${line.split("{")[0]}{${label}}`);
  });
  return sorted(names.filter((name) => !/^(nodejs|process)_/.test(name)));
}

/** Asks the inspector of a host that runs with `--inspect`. */
export async function askInspector(host, route) {
  const { origin, hash } = new URL((await host.logged(/"message":"inspector"/)).url);
  return fetch(origin + route, { headers: { authorization: `Bearer ${hash.slice("#token=".length)}` } });
}

/** Each route that answers, and the keys of a JSON answer. `call` is the number of a recorded call. */
export async function routesOf(host, call) {
  const names = [];
  for (const route of ["/healthz", "/readyz", "/metrics"]) {
    if ((await host.get(route)).status === 200) names.push(route);
  }
  const inspector = ["/", "/api/plugins", "/api/objects", "/api/why?kind=Widget&name=a", `/api/recording?call=${call}`];
  for (const route of inspector) {
    const response = await askInspector(host, route);
    if (!response.ok) continue;
    const name = `inspector ${route.split("?")[0]}`;
    const keys = route.startsWith("/api/") ? Object.keys([await response.json()].flat()[0]) : [];
    names.push(name, ...keys.map((key) => `${name} .${key}`));
  }
  return sorted(names);
}
