// Runs a module's start-up once, and makes what it leaves behind the state in which every call begins.
import { InputError, messageOf } from "../../base/errors.js";
import { withDeadline } from "../../sandbox/deadline.js";
import { formatBytes, PAGE_BYTES } from "../../sandbox/limits.js";
import { writeModule } from "./link.js";
import type { Func, Module } from "./module.js";

const MOST_SECONDS = 60;
const MOST_PAGES = 4096;
// A memory that has grown cannot be used for the next call, so a usual call should fit in these. The size is
// rounded up to a multiple of them too: the host shares the code of modules that differ in nothing but their data.
const SPARE_PAGES = 8;
// Go seeds its maps with 32 bytes, which the stand-in asks for in two reads. Any more may be meant as a secret.
const SEED_READS = 2;
const SEED = { query: '{"random":24}', reply: `{"base64":"${"seed".repeat(8)}"}` };
// A run of zeros that is shorter costs less to copy than another segment does.
const LEAST_GAP_WORDS = 64;

export interface Snapshot {
  module: Module;
  logs: string[];
}

/** `steps` are the module's functions to run, and `input` is their pending message, whose length they may take. */
export function snapshot(module: Module, steps: Func[], input: Uint8Array = new Uint8Array()): Snapshot {
  const mutable = module.globals.filter((global) => global.mutable);
  const exports = new Map([...module.exports, ...steps.map((step, index) => [`step${index}`, step] as const)]);
  const compiled = new WebAssembly.Module(writeModule({ ...module, exports }, mutable) as BufferSource);
  if (module.pages > MOST_PAGES) throw new InputError(`it needs over ${formatBytes(MOST_PAGES * PAGE_BYTES)} to start`);
  const memory = new WebAssembly.Memory({ initial: module.pages, maximum: MOST_PAGES });
  const logs: string[] = [];
  let pages = 0;
  let values: (number | bigint)[] | undefined;
  try {
    withDeadline(MOST_SECONDS * 1000, () => {
      const instance = new WebAssembly.Instance(compiled, startUpHost(memory, input, logs)).exports;
      for (const index of steps.keys()) (instance[`step${index}`] as (length: number) => void)(input.length);
      const used = memory.buffer.byteLength / PAGE_BYTES;
      pages = (Math.ceil(used / SPARE_PAGES) + 1) * SPARE_PAGES;
      (instance.seal as (spare: number) => void)(pages - used);
      values = mutable.map((_global, index) => (instance[index] as WebAssembly.Global).value);
    });
    if (!values) throw new Error(`it did not end within ${MOST_SECONDS} seconds`);
  } catch (error) {
    throw new InputError([`the plugin's start-up failed: ${messageOf(error)}`, ...logs].join("\n"));
  }
  mutable.forEach((global, index) => (global.value = values![index]!));
  return {
    module: {
      ...module,
      exports: new Map([["reconcile", module.exports.get("reconcile")!]]),
      pages,
      data: segmentsOf(memory.buffer),
    },
    logs,
  };
}

function startUpHost(memory: WebAssembly.Memory, input: Uint8Array, logs: string[]): WebAssembly.Imports {
  const text = (at: number, length: number): string => Buffer.from(memory.buffer, at, length).toString();
  const managed = (at: number): string =>
    at ? Buffer.from(memory.buffer, at, Buffer.from(memory.buffer).readUInt32LE(at - 4)).toString("utf16le") : "";
  const refuse = (what: string): never => {
    throw new Error(`it ${what}. Start-up runs once, when the module is built: move this into a reconciler or hook`);
  };
  let seedReads = 0;
  const replies: Uint8Array[] = [];
  return {
    env: {
      memory,
      abort(message: number, file: number, line: number, column: number): never {
        throw new Error(managed(message) + (managed(file) && ` at ${managed(file)}:${line}:${column}`));
      },
    },
    host: {
      input: (at: number) => new Uint8Array(memory.buffer).set(replies.pop() ?? input, at),
      read(at: number, length: number): number {
        if (text(at, length) !== SEED.query) refuse("sent a query");
        if (++seedReads > SEED_READS) refuse("asked for random bytes, which would be the same in every call");
        replies.push(Buffer.from(SEED.reply));
        return SEED.reply.length;
      },
      output: () => refuse("gave a plan"),
      log: (_level: number, at: number, length: number) => logs.length < 100 && logs.push(text(at, length)),
    },
  };
}

function segmentsOf(memory: ArrayBuffer): Module["data"] {
  const words = new Uint32Array(memory);
  const runs: { start: number; end: number }[] = [];
  for (let at = 0; at < words.length; at++) {
    if (words[at] === 0) continue;
    if (at - (runs.at(-1)?.end ?? -Infinity) >= LEAST_GAP_WORDS) runs.push({ start: at, end: at });
    runs.at(-1)!.end = at + 1;
  }
  return runs.map(({ start, end }) => ({
    offset: 4 * start,
    bytes: new Uint8Array(memory, 4 * start, 4 * (end - start)),
  }));
}
