// Copies what the container image holds into a folder: node scripts/stage-image.js FOLDER
// That is what `run` can load. It is worked out from dist/, so that no list has to follow the code.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { NOTICE_SEPARATOR, noticesOf } from "./notices.js";

const [target] = process.argv.slice(2);
if (!target) {
  console.error("usage: node scripts/stage-image.js FOLDER");
  process.exit(2);
}

const NOTICES = "THIRD-PARTY-NOTICES.txt";

const readManifest = (folder) => JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
const isForDevelopers = (file) => /\.(map|d\.[cm]?ts)$/.test(file);

/** The top-level folders that `run` imports from. Each is kept whole, for its workers and the files that it reads. */
async function foldersOfRun() {
  const { metafile } = await build({
    entryPoints: ["dist/cli/run.js"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    metafile: true,
    write: false,
    logLevel: "error",
  });
  return [...new Set(Object.keys(metafile.inputs).map((file) => file.split("/", 2).join("/")))];
}

/** Searches for each name in quotes. A trace of imports would miss `createRequire` and `import.meta.resolve`. */
function dependenciesNamedIn(folders) {
  const code = folders
    .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)))
    .filter((file) => file.endsWith(".js"))
    .map((file) => fs.readFileSync(file, "utf8"))
    .join("\n");
  const isNamed = (name) => [`"${name}"`, `"${name}/`, `\`${name}/`].some((text) => code.includes(text));
  return Object.keys(readManifest(".").dependencies).filter(isNamed);
}

/** Where Node finds the package from `folder`. An optional one may be missing. */
function findPackage(name, folder) {
  const candidate = path.join(folder, "node_modules", name);
  if (fs.existsSync(candidate)) return candidate;
  return folder === "." ? undefined : findPackage(name, path.dirname(folder));
}

function packagesNeededFor(names) {
  const folders = new Set(names.map((name) => path.join("node_modules", name)));
  // Iterating a Set also visits what is added on the way.
  for (const folder of folders) {
    const { dependencies, optionalDependencies } = readManifest(folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
      const found = findPackage(name, folder);
      if (found) folders.add(found);
    }
  }
  return [...folders];
}

const folders = await foldersOfRun();
const packages = packagesNeededFor(dependenciesNamedIn(folders));
for (const entry of ["package.json", "dist/plugins", ...folders, ...packages]) {
  fs.cpSync(entry, path.join(target, entry), { recursive: true, filter: (file) => !isForDevelopers(file) });
}
// The bundled plugins hold AssemblyScript's standard library.
const notices = [fs.readFileSync(`dist/${NOTICES}`, "utf8"), noticesOf([...packages, "node_modules/assemblyscript"])];
fs.writeFileSync(path.join(target, NOTICES), notices.join(NOTICE_SEPARATOR));
