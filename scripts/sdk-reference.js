// Writes the SDKs' reference pages from their doc comments: `npm run docs`.
// A comment before an export in an SDK's index.ts starts a section. A member that is tagged @internal is left out, and
// so is a constructor with no comment, since the SDK makes those objects itself.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import ts from "typescript";

const SDKS = [
  {
    page: "docs/sdk-typescript.md",
    language: "TypeScript",
    guide: "typescript.md",
    module: "reconcilium/plugin",
    folder: "plugins/sdk-typescript",
    kinds: ["kinds.d.ts", /^export type (\w+) = \{ apiVersion: "/gm],
  },
  {
    page: "docs/sdk-assemblyscript.md",
    language: "AssemblyScript",
    guide: "sdk.md",
    module: "reconcilium/sdk",
    folder: "plugins/sdk",
    kinds: ["kinds/index.ts", /^export class (\w+) extends Resource/gm],
  },
];
// Readers know these from JSON and from Kubernetes. The SDK calls a KubeObject a Resource.
const WELL_KNOWN = ["JsonObject", "LabelSelector", "OwnerReference", "BuiltInKinds", "KubeObject"];

const oneLine = (text) =>
  text
    .replace(/\/\*\*[^]*?\*\/|^export |\babi\./g, "")
    .replace(/\s+/g, " ")
    .replace(/(?<=[(<]) |,? (?=\))|(?<== )\| |[ ;]+$/g, "")
    .replace(/[;,] }/g, " }");
const code = (text) => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);

/** The declaration without its body. A getter reads as a field, and so does a constructor's parameter. */
function signatureOf(node) {
  if (ts.isGetAccessor(node) || ts.isParameter(node) || ts.isPropertyDeclaration(node))
    return `${node.name.getText()}: ${node.type.getText()}`;
  const text = oneLine(node.getText().slice(0, node.body && node.body.getStart() - node.getStart()));
  return ts.isConstructorDeclaration(node) ? text.replace(/(private|readonly) /g, "") : text;
}

const isPublic = (node) =>
  !(ts.isConstructorDeclaration(node) && !node.jsDoc) &&
  !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
  !ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");

function pageOf({ language, guide, module, folder, kinds: [kindsFile, kindPattern] }, uncommented) {
  const entries = [`${folder}/index.ts`, `${folder}/testing.ts`];
  const options = { lib: ["lib.es5.d.ts"], types: [], module: ts.ModuleKind.Preserve, strict: true };
  const host = ts.createCompilerHost(options);
  // The libraries' types take seconds to read, and add no name of ours.
  host.fileExists = (file) => !file.includes(`${process.cwd()}/node_modules/`) && ts.sys.fileExists(file);
  const program = ts.createProgram(entries, options, host);
  const checker = program.getTypeChecker();
  const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exportsOf = (node) => checker.getExportsOfModule(checker.getSymbolAtLocation(node)).map(resolved);
  const [index, testing] = entries.map((file) => program.getSourceFile(file));

  const exported = exportsOf(index);
  const others = new Set();
  /** The signature, with each type under the name that the SDK gives it. One that has none joins `others`. */
  function shown(node) {
    const type = ts.isTypeAliasDeclaration(node) && checker.getTypeAtLocation(node);
    if (type?.types?.every((it) => it.isStringLiteral()))
      return code(`type ${node.name.text} = ${type.types.map(({ value }) => `"${value}"`).join(" | ")}`);
    let text = signatureOf(node).replaceAll("KubeObject", "Resource");
    (function visit(child) {
      if (child === node.body) return;
      ts.forEachChild(child, visit);
      const found = ts.isTypeReferenceNode(child) && checker.getSymbolAtLocation(child.typeName);
      const symbol = found && resolved(found);
      const [declaration] = symbol?.declarations ?? [];
      if (!declaration || ts.isTypeParameterDeclaration(declaration) || WELL_KNOWN.includes(found.name)) return;
      if (program.isSourceFileDefaultLibrary(declaration.getSourceFile()) || exported.includes(symbol)) return;
      const declared = checker.getDeclaredTypeOfSymbol(symbol);
      const alias = exported.find((it) => checker.getDeclaredTypeOfSymbol(it) === declared);
      if (alias) text = text.replaceAll(symbol.name, alias.name);
      else others.add(symbol);
    })(node);
    return code(text);
  }

  function commentOf(node) {
    const { comment, tags = [] } = node.jsDoc?.at(-1) ?? {};

    const examples = tags.filter(({ tagName }) => tagName.text === "example");
    return [
      (ts.getTextOfJSDocComment(comment) ?? "").replace(/\{@link (\w+) ?\}/g, "`$1`"),
      ...examples.map((tag) => `\`\`\`ts\n${tag.comment}\n\`\`\``),
    ].join("\n\n");
  }

  /** A class's own members, or all the fields of an object type. Null for anything else. */
  function membersOf(symbol, node) {
    if (ts.isClassDeclaration(node)) {
      const members = node.members.flatMap((it) => [
        it,
        ...(it.parameters?.filter(({ modifiers }) => modifiers) ?? []),
      ]);
      return members.filter((it) => !ts.isSetAccessor(it));
    }
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    const isObject = type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) && !checker.isArrayLikeType(type);
    const fields = isObject ? type.getProperties() : [];
    const hasFields = ts.isInterfaceDeclaration(node) || (fields.length > 0 && fields.every((it) => it.declarations));
    return hasFields ? fields.map(({ declarations }) => declarations[0]) : null;
  }

  /** `Partial` makes a field optional, which its declaration does not show. */
  function lineOf(symbol, member) {
    const field = checker.getDeclaredTypeOfSymbol(symbol).getProperty(member.name?.getText() ?? "");
    const signature = shown(member).replace(/^`(\w+):/, field?.flags & ts.SymbolFlags.Optional ? "`$1?:" : "$&");
    const comment = commentOf(member).replace(/\s+/g, " ");
    return comment ? `- ${signature}\\\n  ${comment}` : `- ${signature}`;
  }

  function entryOf(symbol) {
    const [node] = symbol.declarations;
    const members = membersOf(symbol, node)?.filter(isPublic);
    const base = ts.isClassDeclaration(node) && node.heritageClauses?.[0].types[0].getText();
    const comment = commentOf(ts.isVariableDeclaration(node) ? node.parent.parent : node);
    if (!comment) uncommented.push(`${module}: ${symbol.name}`);
    return [
      `### ${symbol.name}`,
      !members && shown(node),
      comment,
      base && `It also has all that [\`${base}\`](#${base.toLowerCase()}) has.`,
      members?.map((member) => lineOf(symbol, member)).join("\n"),
    ];
  }

  const sections = [];
  for (const statement of index.statements) {
    const title = /\/\/ (.*)\n$/.exec(statement.getFullText().slice(0, statement.getLeadingTriviaWidth()))?.[1];
    if (title) sections.push([title, []]);
    const names = statement.exportClause?.elements.map(({ name }) => resolved(checker.getSymbolAtLocation(name)));
    const position = (symbol) => symbol.declarations[0].pos;
    sections
      .at(-1)[1]
      .push(...(names ?? exportsOf(statement.moduleSpecifier).sort((a, b) => position(a) - position(b))));
  }
  sections.push(["Unit tests", exportsOf(testing)], ["Other types", others]);

  const body = [];
  const contents = [];
  for (const [title, symbols] of sections) {
    // `others` grows while it is walked.
    const entries = [];
    for (const symbol of symbols) entries.push(...entryOf(symbol));
    if (entries.length === 0) continue;
    body.push(
      `## ${title}`,
      symbols === others && "The signatures above use these. They are not exported by name.",
      ...entries,
    );
    contents.push(
      `- [${title}](#${title
        .toLowerCase()
        .replace(/[^\w ]/g, "")
        .replaceAll(" ", "-")})`,
    );
  }
  const kinds = [...fs.readFileSync(`${folder}/${kindsFile}`, "utf8").matchAll(kindPattern)].map(([, name]) => name);
  const parts = [
    `<!-- Written by \`npm run docs\` from the comments in ${folder}. Do not edit. -->`,
    `# ${language} SDK reference`,
    `This is all that a plugin can import from \`"${module}"\`. Unit tests also import from \`"${module}/testing"\`.
If you are new to it, start with [the guide](${guide}).`,
    contents.join("\n"),
    `\`"${module}/kinds"\` has these kinds and their parts, with Kubernetes' own field names: ${kinds.sort().join(", ")}.`,
    ...body,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** The text of each page by its path, and the exports that lack a comment. */
export async function reference() {
  const uncommented = [];
  const pages = new Map();
  for (const sdk of SDKS) {
    const options = { ...(await resolveConfig(sdk.page)), filepath: sdk.page };
    pages.set(sdk.page, await format(pageOf(sdk, uncommented), options));
  }
  return { pages, uncommented };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { pages, uncommented } = await reference();
  for (const [page, text] of pages) fs.writeFileSync(page, text);
  for (const name of uncommented) console.error(`no comment on ${name}`);
  process.exitCode = uncommented.length > 0 ? 1 : 0;
}
