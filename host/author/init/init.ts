import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../../base/errors.js";
import { writeOutput } from "../../base/files.js";
import { readManifestFile } from "../../catalog/manifest.js";
import { languageOf, type Language } from "../build/language.js";
import { GO_SDK, PACKAGE_ROOT } from "../build/locations.js";

const TEMPLATE = fileURLToPath(new URL("template", import.meta.url));
// Every language's starter has the same manifest and fixtures.
const SHARED_FILES = ["plugin.yaml", "fixtures/replicate.yaml"];
const OWN_FILES: Record<Language, string[]> = {
  assemblyscript: ["index.ts", "README.md"],
  typescript: ["typescript/index.ts", "typescript/package.json", "typescript/README.md"],
  go: ["go/main.go", "go/go.mod", "go/README.md"],
};
const TEMPLATE_NAME = "replicator";
const EXAMPLES = path.join(PACKAGE_ROOT, "plugins", "examples");

function starterFiles(name: string, language: Language): Map<string, string> {
  const read = (file: string): string =>
    fs.readFileSync(path.join(TEMPLATE, file), "utf8").replaceAll(TEMPLATE_NAME, name);
  const sources = [...SHARED_FILES, ...OWN_FILES[language]];
  const files = new Map(sources.map((file) => [file.replace(`${language}/`, ""), read(file)]));
  if (language === "assemblyscript") return files;
  return files.set("plugin.yaml", read("plugin.yaml").replace(/^config:/m, `language: ${language}\n$&`));
}

/** The files that are ours to write again after an upgrade, and a tsconfig.json for them. `source` has the manifest. */
async function sdkFiles(
  language: Language,
  source: string,
): Promise<{ files: Map<string, string>; tsconfig?: string }> {
  if (language === "go") {
    const names = fs.readdirSync(GO_SDK).filter((file) => file.endsWith(".go"));
    return {
      files: new Map(names.map((file) => [`reconcilium/${file}`, fs.readFileSync(path.join(GO_SDK, file), "utf8")])),
    };
  }
  if (language === "assemblyscript") {
    const { editorTypes, TSCONFIG } = await import("./editor-types.js");
    return { files: editorTypes(), tsconfig: TSCONFIG };
  }
  const { editorTypes, TSCONFIG } = await import("../typescript/editor-types.js");
  return { files: editorTypes(await readManifestFile(path.join(source, "plugin.yaml"))), tsconfig: TSCONFIG };
}

/** Only the manifest takes the new name: an example's own name may also be that of its kind. */
function exampleFiles(example: string, name: string): Map<string, string> {
  const examples = fs.readdirSync(EXAMPLES).filter((entry) => fs.existsSync(path.join(EXAMPLES, entry, "plugin.yaml")));
  if (!examples.includes(example)) {
    throw new InputError(`there is no template "${example}"; choose one of: ${examples.sort().join(", ")}`);
  }
  const folder = path.join(EXAMPLES, example);
  const entries = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  const sources = entries.filter(
    (entry) => /\.(ts|json|txt|yaml|md|pem)$/.test(entry) && !/^(\.|node_modules|package-lock)/.test(entry),
  );
  const files = new Map(sources.sort().map((file) => [file, fs.readFileSync(path.join(folder, file), "utf8")]));
  return files.set("plugin.yaml", files.get("plugin.yaml")!.replace(/^name: .*/m, `name: ${name}`));
}

/** Writes a working plugin into `dir`, and gives the names of its files. It never replaces one. */
export async function initPlugin(dir: string, template?: string, wanted?: Language): Promise<string[]> {
  if (fs.existsSync(dir) && !fs.statSync(dir).isDirectory()) throw new InputError(`${dir} is not a folder`);
  const name = pluginName(dir);
  const source = template === undefined ? TEMPLATE : path.join(EXAMPLES, template);
  const files = template === undefined ? starterFiles(name, wanted ?? "assemblyscript") : exampleFiles(template, name);
  const language = (template === undefined && wanted) || (await languageOf(source));
  if (wanted && wanted !== language)
    throw new InputError(`the template "${template}" is in ${language}, not ${wanted}`);
  // Without one, `npm install` would put a library in some folder further up.
  if (language === "typescript") files.set("package.json", starterFiles(name, language).get("package.json")!);
  const sdk = await sdkFiles(language, source);
  if (sdk.tsconfig) files.set("tsconfig.json", sdk.tsconfig);
  for (const [file, text] of sdk.files) files.set(file, text);
  const exists = (file: string): boolean => fs.existsSync(path.join(dir, file));
  // Not in the template, as npm leaves a .gitignore out of a package. A fresh repository may have its own, a README and
  // the package.json that installed this command.
  files.set(".gitignore", language === "typescript" ? "*.wasm\nnode_modules/\n" : "*.wasm\n");
  for (const optional of [".gitignore", "README.md", "package.json"]) if (exists(optional)) files.delete(optional);
  const clashes = [...files.keys()].filter(exists);
  if (clashes.length > 0) throw new InputError(`${dir} already has ${clashes.join(", ")}; choose another folder`);
  return writeAll(dir, files);
}

/** Writes this version's declarations, or its Go package, into an existing folder, and a tsconfig.json if it has none. */
export async function updateTypes(dir: string): Promise<string[]> {
  if (!fs.statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${dir} is not a folder`);
  const { files, tsconfig } = await sdkFiles(await languageOf(dir), dir);
  if (tsconfig && !fs.existsSync(path.join(dir, "tsconfig.json"))) files.set("tsconfig.json", tsconfig);
  return writeAll(dir, files);
}

async function writeAll(dir: string, files: Map<string, string>): Promise<string[]> {
  for (const [file, text] of files) await writeOutput(path.join(dir, file), text);
  return [...files.keys()];
}

/** The folder's name, as far as Kubernetes allows. It starts with a letter, so that YAML reads it as text. */
function pluginName(dir: string): string {
  const words = path
    .basename(path.resolve(dir))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  const name = words
    .replace(/^[^a-z]+/, "")
    .slice(0, 63)
    .replace(/-$/, "");
  return /^(|y|n|yes|no|on|off|true|false|null)$/.test(name) ? TEMPLATE_NAME : name;
}
