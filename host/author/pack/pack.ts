// `reconcilium pack`, and the last step in building TypeScript and Go. docs/abi.md says what a reactor can count on.
import { InputError } from "../../base/errors.js";
import { readInput, writeOutput } from "../../base/files.js";
import { digestOf } from "../../catalog/digest.js";
import { naming } from "../../catalog/load-error.js";
import { examineModule } from "../../catalog/local-modules.js";
import { readManifestFile, withManifest } from "../../catalog/manifest.js";
import { checkModule, HOST_FUNCTIONS } from "../../sandbox/check.js";
import { sectionsOf } from "../../sandbox/sections.js";
import type { BuiltModule } from "../build/build.js";
import { link, writeModule } from "./link.js";
import { I32, readModule, type Module } from "./module.js";
import { snapshot } from "./snapshot.js";

const WASI = "wasi_snapshot_preview1.";
const MEMORY_SECTION = 5;
// See wasi.wat.
const RESERVED_BYTES = 1024;
/** No locals, and WASI's errno for a function that is not supported. */
const NOT_SUPPORTED = [0, 0x41, 52, 0x0b];

/** Turns a WASI reactor into an ABI 1 module whose start-up has already run, with `input` as its pending message. */
export async function packReactor(reactor: Module, input?: Uint8Array): Promise<BuiltModule> {
  const { exports, unsupported, data, start } = reactor;
  if (unsupported.size > 0) throw new InputError(`the module cannot be packed: it uses ${[...unsupported].join(", ")}`);
  if (exports.has("_start")) {
    throw new InputError("the module is a WASI command, which exports _start: build it as a reactor, or a library");
  }
  if (!exports.has("reconcile")) throw new InputError("the module does not export the function reconcile(length)");
  if (data.some(({ offset }) => offset < RESERVED_BYTES)) {
    throw new InputError(`the module has data in the first ${RESERVED_BYTES} bytes of its memory, which must be free`);
  }
  const linked = await link(reactor, new URL("wasi.wasm", import.meta.url));
  for (const wanted of linked.imports) {
    const name = wanted.imported!;
    if (name.startsWith(WASI) && String(wanted.results) === String(I32)) wanted.code = [NOT_SUPPORTED];
    else if (!HOST_FUNCTIONS.has(name)) {
      throw new InputError(`the module imports ${name}, which is neither in ABI 1 nor in WASI preview 1`);
    }
  }
  const steps = [start, exports.get("_initialize")].filter((step) => step !== undefined);
  const { module, logs } = snapshot({ ...linked, pages: Math.max(linked.pages, 1) }, steps, input);
  const bytes = writeModule(module);
  checkModule(bytes);
  return { bytes, warnings: logs };
}

/** Writes the module with that manifest in place of any other, and gives its digest. */
export async function packModule(moduleFile: string, manifestFile: string, output: string): Promise<string> {
  const given = await readInput(moduleFile);
  const bare = await naming(moduleFile, async () => {
    // An ABI 1 module imports its memory, and a reactor has its own.
    const isReactor = [...sectionsOf(given)].some(({ id }) => id === MEMORY_SECTION);
    return isReactor ? (await packReactor(readModule(given))).bytes : (checkModule(given), given);
  });
  const packed = withManifest(bare, await readManifestFile(manifestFile));
  await examineModule(packed, moduleFile);
  await writeOutput(output, packed);
  return digestOf(packed);
}
