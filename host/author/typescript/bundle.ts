// Bundles a plugin with its libraries and the SDK into one script for QuickJS.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { decodedMappings, originalPositionFor, TraceMap, type EncodedSourceMap } from "@jridgewell/trace-mapping";
import * as esbuild from "esbuild";
import { refuseWith } from "../build/build.js";
import { TYPESCRIPT_SDK } from "../build/locations.js";
import { adviceOnImport, UNAVAILABLE_GLOBALS } from "./unavailable.js";

const SDK_FILES = new Map([
  ["reconcilium/plugin", "index.ts"],
  ["reconcilium/plugin/kinds", "kinds.d.ts"],
  ["reconcilium/plugin/testing", "testing.ts"],
]);
const RUNTIME = "reconcilium:";
const ENTRY = "reconcilium-entry.js";

// esbuild knows which names are globals, and shows them by writing this before each.
const MARK = "$unavailable$.";
const MARKED = /\$unavailable\$\.(crypto\.subtle|\w+)/g;

interface Bundle {
  code: string;
  warnings: string[];
}

function withSdk(root: string, willRead?: (file: string) => void): esbuild.Plugin {
  return {
    name: "reconcilium",
    setup(build) {
      build.onResolve({ filter: /^reconcilium[/:]/ }, ({ path: name }) => {
        const file = name.startsWith(RUNTIME) ? `runtime/${name.slice(RUNTIME.length)}.ts` : SDK_FILES.get(name);
        return file ? { path: path.join(TYPESCRIPT_SDK, file) } : { errors: [{ text: `Could not resolve "${name}"` }] };
      });
      // Otherwise every plugin would hold it.
      build.onResolve({ filter: /^whatwg-url-minimum$/ }, ({ importer }) =>
        importer.startsWith(TYPESCRIPT_SDK)
          ? { path: fileURLToPath(import.meta.resolve("whatwg-url-minimum")), sideEffects: false }
          : undefined,
      );
      if (willRead) build.onLoad({ filter: /./ }, ({ path: file }) => void (isAuthors(root, file) && willRead(file)));
    },
  };
}

const isAuthors = (root: string, file: string): boolean =>
  !file.startsWith(TYPESCRIPT_SDK + path.sep) &&
  !file.endsWith(ENTRY) &&
  !path.relative(root, file).split(path.sep).includes("node_modules");

/** In the form `file:line:column: error: …` that editors and terminals link, with the line beneath. */
function describe(dir: string, severity: string, { text, location }: esbuild.Message): string {
  const missing = /^Could not resolve "(.*)"$/.exec(text)?.[1];
  const library = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(location?.file ?? "")?.[1];
  if (library && missing && isBuiltin(missing)) {
    return `${severity}: the library ${library} needs Node's own modules: choose one that works in a browser, or import only its types`;
  }
  const said = missing ? `cannot import "${missing}": ${adviceOnImport(missing)}` : text;
  const message = `${severity}: ${said.replace(/"[^"]*sdk-typescript\/index\.ts"/, '"reconcilium/plugin"')}`;
  if (!location) return message;
  const { file, line, column, lineText, length } = location;
  const heading = `${path.join(dir, file)}:${line}:${column + 1}: ${message}`;
  // A library's line may be all of its code.
  if (library) return heading;
  return `${heading}\n  ${lineText}\n  ${lineText.slice(0, column).replace(/[^\t]/g, " ")}${"^".repeat(length || 1)}`;
}

/** `entry` is the script's source. It imports the SDK's runtime/NAME.ts as "reconcilium:NAME". */
export async function bundle(dir: string, entry: string, willRead?: (file: string) => void): Promise<Bundle> {
  const root = fs.realpathSync(dir);
  const { outputFiles, warnings } = await esbuild
    .build({
      stdin: { contents: entry, resolveDir: root, sourcefile: ENTRY },
      absWorkingDir: root,
      outfile: "bundle.js",
      write: false,
      bundle: true,
      format: "esm",
      // Libraries then choose the build of theirs that needs no Node.
      platform: "browser",
      target: "es2024",
      sourcemap: "external",
      sourcesContent: false,
      legalComments: "none",
      logLevel: "silent",
      banner: { js: "//" },
      inject: [`${RUNTIME}url`],
      define: {
        ...Object.fromEntries(Object.keys(UNAVAILABLE_GLOBALS).map((name) => [name, MARK + name])),
        "process.env.NODE_ENV": '"production"',
        global: "globalThis",
      },
      plugins: [withSdk(root, willRead)],
    })
    .catch((error: Partial<esbuild.BuildFailure>) =>
      error.errors
        ? refuseWith([...new Set(error.errors.map((message) => describe(dir, "error", message)))])
        : Promise.reject(error),
    );
  const [map, code] = [".map", ".js"].map((end) => outputFiles.find((file) => file.path.endsWith(end))!.text);
  const parsed = JSON.parse(map!) as EncodedSourceMap;
  const places = new TraceMap({ ...parsed, sources: parsed.sources.map((url) => decodeURIComponent(url!)) });
  const files = places.sources.filter((file) => isAuthors(root, path.resolve(root, file!)));

  const lines = authorsLines(places, files);
  const errors: string[] = [];
  const texts = code!.split("\n").map((text, index) => {
    const own = lines[index + 1];
    // A library may mention what it never uses, so for one of those the call fails instead, with the same advice.
    for (const { 1: name, index: at } of own ? text.matchAll(MARKED) : []) {
      const { source, line, column } = originalPositionFor(places, { line: index + 1, column: at });
      errors.push(
        `${path.join(dir, source!)}:${line}:${column! + 1}: error: there is no ${name}: ${UNAVAILABLE_GLOBALS[name!]}`,
      );
    }
    // QuickJS notes no line for destructuring, but does for a statement before it. Text in a template has no segment.
    const pattern = /^ +(const|let|var) (?=[{[])/.exec(text)?.[0].length;
    return own?.some(([at]) => at === pattern) ? `0;${text.slice(2)}` : text;
  });
  if (errors.length > 0) refuseWith(errors);

  // See BuildFacts in the SDK's runtime/failure.ts. They go on the banner's line, so that no other line moves.
  const facts = JSON.stringify({ files, lines, advice: UNAVAILABLE_GLOBALS });
  return {
    code: `const BUILD_FACTS = ${JSON.stringify(facts)};${texts.join("\n").replaceAll(MARK, " ".repeat(MARK.length))}`,
    warnings: warnings.map((message) => describe(dir, "warning", message)),
  };
}

function authorsLines(places: TraceMap, files: (string | null)[]): Record<number, number[][]> {
  const positions = places.sources.map((file) => files.indexOf(file));
  const lines = decodedMappings(places).map((segments, index) => {
    const own = segments.filter(([, file = -1]) => positions[file]! >= 0);
    return [index + 1, own.map(([at, file, line, column]) => [at, positions[file!]!, line! + 1, column! + 1])] as const;
  });
  return Object.fromEntries(lines.filter(([, own]) => own.length > 0));
}
