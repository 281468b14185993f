// Makes one declaration file of the TypeScript SDK, with the host's types that it uses in the namespace `abi`.
// A general bundler of declarations checks the whole host on the way, which takes seven seconds.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

const SDK = "plugins/sdk-typescript";
const HEADING = "// Written by `reconcilium init --types`. Do not edit.\n";

const read = (file) => fs.readFileSync(file, "utf8");
const parse = (file) => ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest, true);
const fileOf = (from, specifier) => path.join(path.dirname(from), specifier.replace(/\.js$/, ".ts"));

function declarationsOf(file) {
  const { outputText, diagnostics } = ts.transpileDeclaration(read(file), { fileName: file });
  if (diagnostics.length > 0)
    throw new Error(`${file}: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText)}`);
  return outputText.replace(/^import .*\n/gm, "");
}

/** Adds to `found` the type that `name` means in `file`, and all that it refers to. Built-in types have no source. */
function collect(file, name, found) {
  for (const statement of parse(file).statements) {
    if (found.has(name)) return;
    const isType = ts.isInterfaceDeclaration(statement) || ts.isTypeAliasDeclaration(statement);
    const passedOn = (statement.importClause?.namedBindings ?? statement.exportClause)?.elements;
    if (isType && statement.name.text === name) {
      const comment = statement.jsDoc?.at(-1).getText().concat("\n") ?? "";
      found.set(name, comment + statement.getText().replace(/^export /, ""));
      const visit = (node) => {
        if (ts.isTypeReferenceNode(node)) collect(file, node.typeName.getText(), found);
        if (ts.isExpressionWithTypeArguments(node)) collect(file, node.expression.getText(), found);
        ts.forEachChild(node, visit);
      };
      visit(statement);
    } else if (passedOn?.some((it) => it.name.text === name) ?? ts.isExportDeclaration(statement)) {
      collect(fileOf(file, statement.moduleSpecifier.text), name, found);
    }
  }
}

export function pluginDeclarations() {
  const index = path.join(SDK, "index.ts");
  const own = parse(index).statements.map(({ moduleSpecifier }) => declarationsOf(fileOf(index, moduleSpecifier.text)));
  const found = new Map();
  for (const [, name] of own.join("").matchAll(/\babi\.(\w+)/g)) collect(path.join(SDK, "abi.ts"), name, found);
  const abi = [...found.values()].join("\n").replace(/^/gm, "    ");
  const kinds = 'import type { BuiltInKinds } from "reconcilium/plugin/kinds";\n';
  return `${HEADING}${kinds}${own.join("")}/** The messages of ABI 1, as the host defines them. */\nexport declare namespace abi {\n${abi}\n}\n`;
}

export const testingDeclarations = () => HEADING + declarationsOf(path.join(SDK, "testing.ts"));
