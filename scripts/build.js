// Builds dist/: the host, its type declarations and the bundled plugins. Name steps to run only those.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { noticesOf } from "./notices.js";

const root = fileURLToPath(new URL("..", import.meta.url));
process.chdir(root);

// Files that the host reads rather than runs.
const isAsset = (file) => file.startsWith(path.join("host", "author", "init", "template")) || !file.endsWith(".ts");
const isWat = (file) => file.endsWith(".wat");
// A `.bundle.ts` file takes what it needs out of a library that is slow to import whole.
const isBundle = (file) => file.endsWith(".bundle.ts");

function filesUnder(folder) {
  const entries = fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file));
  return entries.filter((file) => fs.statSync(file).isFile());
}

const changedAt = (folders) => Math.max(...folders.flatMap(filesUnder).map((file) => fs.statSync(file).mtimeMs));
const isNewer = (files, time) => files.every((file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs > time);

/** Replaces the file in one step and only if it differs, so that a running test never sees half of it. */
function writeIfChanged(file, contents) {
  if (fs.existsSync(file) && fs.readFileSync(file).equals(contents)) return;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}`;
  fs.writeFileSync(draft, contents, { mode: file.endsWith("main.js") ? 0o755 : 0o644 });
  fs.renameSync(draft, file);
}

/** Deletes all under `folder` that is not current. Left there, a moved file would go on satisfying its old imports. */
function removeStale(folder, isCurrent) {
  for (const file of filesUnder(folder)) if (!isCurrent(file)) fs.rmSync(file);
  const entries = fs.readdirSync(folder, { recursive: true }).map((entry) => path.join(folder, entry));
  for (const entry of entries.sort().reverse()) {
    if (fs.statSync(entry).isDirectory() && fs.readdirSync(entry).length === 0) fs.rmdirSync(entry);
  }
}

// client-node does not say that its thousand generated classes can be left out when nothing uses them.
const withoutUnusedModels = {
  name: "without-unused-models",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path: wanted, resolveDir }) => {
      const file = path.join(resolveDir, wanted);
      return file.includes(path.join("client-node", "dist", "gen")) ? { path: file, sideEffects: false } : undefined;
    });
  },
};

// An import of a built-in module reads all its exports, and some of those load much: `http` has a whole undici.
const requiredBuiltIns = {
  name: "required-built-ins",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?(http|https|tls|crypto|util|fs|zlib|net)$/ }, ({ path: name, kind }) =>
      kind === "import-statement" ? { path: name, namespace: "built-in" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "built-in" }, ({ path: name }) => ({
      contents: `module.exports = require(${JSON.stringify(name)});`,
    }));
  },
};

const inDist = (file) => path.join("dist", path.relative("host", file));

// Node takes about a millisecond to load each module, so `run` also comes as a few large files.
const RUN_FOLDER = "dist/cli/bundled";
const IN_RUN_BUNDLE = /^(yaml|prom-client|lru-cache|wasmparser|fastest-levenshtein)(\/|$)/;
const fromRunFolder = (file) =>
  path.relative(RUN_FOLDER, inDist(file)).replaceAll(path.sep, "/").replace(/\.ts$/, ".js");
const besideDist = {
  name: "beside-dist",
  setup(bundler) {
    // cli/main.js must know the classes of the errors that it reports.
    bundler.onResolve({ filter: /^\..*(\.bundle|\/errors)\.js$/ }, ({ path: wanted, resolveDir }) => {
      const file = path.relative(root, path.join(resolveDir, wanted));
      const isShared = file === path.join("host", "base", "errors.js") || file.endsWith(".bundle.js");
      return isShared ? { path: fromRunFolder(file), external: true } : undefined;
    });
    bundler.onResolve({ filter: /^[^.]/ }, ({ path: wanted, importer, kind }) =>
      kind === "entry-point" || IN_RUN_BUNDLE.test(wanted) || importer.includes("node_modules")
        ? undefined
        : { external: true },
    );
    // Workers and other files are found from where each module lies in dist/.
    bundler.onLoad({ filter: /\.ts$/ }, ({ path: file }) => {
      const url = `new URL(${JSON.stringify(fromRunFolder(file))}, import.meta.url).href`;
      return { contents: fs.readFileSync(file, "utf8").replaceAll("import.meta.url", url), loader: "ts" };
    });
  },
};

/** The licences of the packages that the bundles hold. */
function notices(inputs) {
  const folders = Object.keys(inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  return Buffer.from(noticesOf(folders));
}

async function assemble(file) {
  const { parseWat } = await (await import("wabt")).default();
  const module = parseWat(file, fs.readFileSync(file, "utf8"));
  module.validate();
  return [inDist(file).replace(/\.wat$/, ".wasm"), module.toBinary({}).buffer];
}

const SDK_TYPES = ["plugin.d.ts", "testing.d.ts"].map((file) => path.join("dist", "author", "typescript", file));

async function sdkTypes() {
  if (isNewer(SDK_TYPES, changedAt(["plugins/sdk-typescript", "host", "scripts"]))) return;
  const { pluginDeclarations, testingDeclarations } = await import("./sdk-types.js");
  for (const [index, text] of [pluginDeclarations(), testingDeclarations()].entries()) {
    writeIfChanged(SDK_TYPES[index], Buffer.from(text));
    fs.utimesSync(SDK_TYPES[index], new Date(), new Date());
  }
}

async function host() {
  const files = filesUnder("host");
  const sources = files.filter((file) => !isAsset(file));
  const common = {
    outdir: "dist",
    outbase: "host",
    format: "esm",
    platform: "node",
    target: "node20",
    sourcemap: true,
    sourcesContent: false,
    write: false,
  };
  const plain = await build({ ...common, entryPoints: sources.filter((file) => !isBundle(file)) });
  const bundling = {
    ...common,
    bundle: true,
    metafile: true,
    // Comments go too: one character outside Latin-1 would double the memory that the source text takes.
    minifyWhitespace: true,
    legalComments: "none",
    banner: {
      js: 'import { createRequire as require_ } from "node:module"; const require = require_(import.meta.url);',
    },
  };
  const bundled = await build({
    ...bundling,
    entryPoints: sources.filter(isBundle),
    // node-fetch's stand-in for URL is large, and makes newer Nodes warn about `punycode` at every start.
    alias: { "whatwg-url": "node:url" },
    plugins: [withoutUnusedModels, requiredBuiltIns],
  });
  const run = await build({
    ...bundling,
    entryPoints: ["host/cli/run.ts"],
    outdir: RUN_FOLDER,
    outbase: "host/cli",
    splitting: true,
    // A stack trace should say more than "line 2".
    minifyWhitespace: false,
    plugins: [requiredBuiltIns, besideDist],
  });
  const outputs = new Map([
    ...[plain, bundled, run]
      .flatMap(({ outputFiles }) => outputFiles)
      .map((file) => [path.relative(root, file.path), file.contents]),
    ...files.filter((file) => isAsset(file) && !isWat(file)).map((file) => [inDist(file), fs.readFileSync(file)]),
    ...(await Promise.all(files.filter(isWat).map(assemble))),
    [path.join("dist", "THIRD-PARTY-NOTICES.txt"), notices({ ...bundled.metafile.inputs, ...run.metafile.inputs })],
  ]);
  for (const [file, contents] of outputs) writeIfChanged(file, contents);
  const fromOtherSteps = new Set([
    ...sources.map((file) => inDist(file).replace(/\.ts$/, ".d.ts")),
    ...bundledPlugins().map(({ output }) => output),
    ...SDK_TYPES,
  ]);
  removeStale("dist", (file) => outputs.has(file) || fromOtherSteps.has(file));
}

function bundledPlugins() {
  return fs
    .readdirSync("plugins")
    .map((name) => ({ folder: path.join("plugins", name), output: path.join("dist", "plugins", `${name}.wasm`) }))
    .filter(({ folder }) => fs.existsSync(path.join(folder, "plugin.yaml")));
}

async function plugins() {
  const toolsChangedAt = Math.max(
    changedAt(["plugins/sdk", "host/author/build"]),
    fs.statSync("asconfig.json").mtimeMs,
  );
  for (const { folder, output } of bundledPlugins()) {
    if (isNewer([output], Math.max(toolsChangedAt, changedAt([folder])))) continue;
    console.error(`building ${folder}`);
    const { buildPlugin } = await import("../dist/author/build/build.js");
    writeIfChanged(output, (await buildPlugin(folder)).bytes);
    // A module that came out the same is up to date too.
    fs.utimesSync(output, new Date(), new Date());
  }
}

function types() {
  const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));
  execFileSync(process.execPath, [tsc, "--declaration", "--emitDeclarationOnly", "--noCheck"], { stdio: "inherit" });
}

const steps = { host, plugins, sdkTypes, types };
const wanted = process.argv.slice(2);
for (const [name, step] of Object.entries(steps)) if (wanted.length === 0 || wanted.includes(name)) await step();
