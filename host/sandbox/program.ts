import { InputError, messageOf } from "../base/errors.js";
import { printable } from "../base/log.js";
import { checkModule } from "./check.js";
import type { Executable } from "./instance.js";
import { formatBytes, PAGE_BYTES } from "./limits.js";
import type { CallLimits } from "./sandbox.js";
import { splitOffData } from "./sections.js";

export const SOURCE_MAP_SECTION = "reconcilium.sourcemap";

// A memory that has grown cannot be used again, so most calls should fit in the first one. Its size is fixed,
// since a module can see it and must see the same in every run.
const INITIAL_PAGES = 8;
const MAX_PAGES = 65_536;

/** A module that has passed the checks, with the limits that it runs under. */
export interface Program {
  executable: Executable;
  limits: CallLimits;
  growSites: number[];
}

function compile(bytes: Uint8Array): Promise<WebAssembly.Module> {
  return WebAssembly.compile(bytes as BufferSource).catch((error: unknown) => {
    const cause = printable(messageOf(error).replace("WebAssembly.compile(): ", "").slice(0, 500));
    throw new InputError(`the WebAssembly module is not valid: ${cause}`);
  });
}

export async function compileProgram(bytes: Uint8Array, limits: CallLimits): Promise<Program> {
  const { memory, growSites } = checkModule(bytes);
  const parts = splitOffData(bytes, ["name", SOURCE_MAP_SECTION]);
  const [module, data] = await Promise.all([compile(parts.code), parts.data && compile(parts.data)]);
  const maximumPages = Math.min(Math.floor(limits.memoryBytes / PAGE_BYTES), memory.maximum ?? Infinity, MAX_PAGES);
  if (memory.initial > maximumPages) {
    const [needed, allowed] = [memory.initial * PAGE_BYTES, limits.memoryBytes].map(formatBytes);
    throw new InputError(
      `the module needs ${needed} of memory to start, and may use ${allowed}: raise spec.limits.memory`,
    );
  }
  const initialPages = Math.min(Math.max(memory.initial, INITIAL_PAGES), maximumPages);
  return { executable: { module, data, initialPages, maximumPages }, limits, growSites };
}
