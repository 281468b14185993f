// ABI 1: one run of one call in a fresh instance.
import { isUtf8 } from "node:buffer";
import { instantiateSync } from "@assemblyscript/loader";
import { messageOf } from "../base/errors.js";
import { callFunction, isFunctionQuery } from "./host-functions.js";
import { formatBytes, LIMITS, PAGE_BYTES } from "./limits.js";
import type { GuestLog } from "./sandbox.js";

const STACK_FRAMES = 40;
const STACK_CHARACTERS = 16_384;

export interface Executable {
  module: WebAssembly.Module;
  /** Fills the memory, if the data has been split off. */
  data?: WebAssembly.Module;
  initialPages: number;
  maximumPages: number;
}

export interface Crash {
  end: "crashed";
  kind: "abort" | "trap" | "protocol";
  message: string;
  /** The file and line that an abort gave. */
  place?: string;
  stack: string;
}

/** With `needs`, the run stopped for a library of host functions, and is repeated once that is loaded. */
type Outcome = { end: "plan"; plan: string } | { end: "stopped"; needs?: string } | Crash;
export type RunResult = Outcome & { pages: number };

export interface Host {
  logs: GuestLog[];
  /** Undefined stops the call. */
  read(query: string): Uint8Array | undefined;
}

let spare: { memory: WebAssembly.Memory; maximumPages: number } | undefined;

function zeroedMemory({ initialPages, maximumPages }: Executable): WebAssembly.Memory {
  if (spare?.maximumPages === maximumPages && spare.memory.buffer.byteLength === initialPages * PAGE_BYTES) {
    new Uint8Array(spare.memory.buffer).fill(0);
  } else {
    spare = { memory: new WebAssembly.Memory({ initial: initialPages, maximum: maximumPages }), maximumPages };
  }
  return spare.memory;
}

/** Otherwise an idle worker would keep the largest memory that a call has used. */
export function dropGrownMemory({ initialPages }: Executable): void {
  if (spare && spare.memory.buffer.byteLength > initialPages * PAGE_BYTES) spare = undefined;
}

const UNWIND = new Error("the call has ended");

class Run {
  /** Kept on this side, since a module can catch what an import throws. */
  result?: Outcome;
  plan?: string;

  constructor(
    private readonly memory: WebAssembly.Memory,
    public pending: Uint8Array,
    private readonly host: Host,
  ) {}

  input(pointer: number): void {
    this.bytes("host.input", pointer, this.pending.length).set(this.pending);
  }

  read(pointer: number, length: number): number {
    const query = this.bytes("host.read", pointer, length);
    const reply = isFunctionQuery(query)
      ? this.hostFunction(query)
      : this.host.read(this.text("host.read", "query", pointer, length, LIMITS.queryBytes));
    if (!reply) this.finish({ end: "stopped" });
    this.pending = reply;
    return reply.length;
  }

  output(pointer: number, length: number): void {
    if (this.plan !== undefined) this.violate("host.output was called twice");
    this.plan = this.text("host.output", "plan", pointer, length, LIMITS.planBytes);
  }

  log(level: number, pointer: number, length: number): void {
    const bytes = this.bytes("host.log", pointer, length);
    const { logs } = this.host;
    if (logs.length < LIMITS.logsPerCall) {
      const message = bytes.toString("utf8", 0, LIMITS.logBytes) + (bytes.length > LIMITS.logBytes ? "…" : "");
      logs.push({ level: Math.min(Math.max(level, 0), 3), message });
    } else if (logs.length === LIMITS.logsPerCall) {
      logs.push({ level: 2, message: `further lines are dropped: the limit is ${LIMITS.logsPerCall} a call` });
    }
  }

  abort(message: number, file: number, line: number, column: number): void {
    const fileName = this.managedString(file);
    const place = fileName && `${fileName}:${line}:${column}`;
    this.finish({ ...this.crash("abort", this.managedString(message) ?? "aborted"), place });
  }

  crash(kind: Crash["kind"], message: string, error: unknown = new Error()): Crash {
    const stack = (error instanceof Error && error.stack?.slice(0, STACK_CHARACTERS)) || "";
    return { end: "crashed", kind, message, stack };
  }

  private hostFunction(query: Buffer): Uint8Array | undefined {
    const answer = callFunction(query);
    if ("needs" in answer) this.finish({ end: "stopped", needs: answer.needs });
    if ("violation" in answer) this.violate(answer.violation);
    return "query" in answer ? this.host.read(answer.query) : Buffer.from(answer.reply);
  }

  private finish(result: Outcome): never {
    this.result ??= result;
    throw UNWIND;
  }

  private violate(message: string): never {
    this.finish(this.crash("protocol", message));
  }

  /** A new view each time: growing the memory empties the old ones. */
  private bytes(caller: string, pointer: number, length: number): Buffer {
    if (this.result) throw UNWIND;
    const { buffer } = this.memory;
    const [start, size] = [pointer >>> 0, length >>> 0];
    if (start + size > buffer.byteLength) {
      this.violate(`${caller} was given ${size} bytes at ${start}, outside the memory's ${buffer.byteLength}`);
    }
    return Buffer.from(buffer, start, size);
  }

  private text(caller: string, what: string, pointer: number, length: number, limit: number): string {
    const bytes = this.bytes(caller, pointer, length);
    if (length >>> 0 > limit)
      this.violate(`the ${what} is ${formatBytes(bytes.length)}: the limit is ${formatBytes(limit)}`);
    if (!isUtf8(bytes)) this.violate(`the ${what} is not UTF-8`);
    return bytes.toString();
  }

  /** An AssemblyScript string: UTF-16, with its size in the four bytes before it. Neither is trusted. */
  private managedString(pointer: number): string | undefined {
    const memory = Buffer.from(this.memory.buffer);
    const start = pointer >>> 0;
    if (start < 4 || start > memory.length) return undefined;
    const size = Math.min(memory.readUInt32LE(start - 4), 2 * LIMITS.logBytes);
    return Buffer.from(memory.toString("utf16le", start, start + size)).toString() || undefined;
  }
}

function execute({ module, data }: Executable, memory: WebAssembly.Memory, request: string, host: Host): Outcome {
  const run = new Run(memory, Buffer.from(request), host);
  const { length } = run.pending;
  const imports = {
    env: { memory, abort: run.abort.bind(run) },
    host: {
      input: run.input.bind(run),
      read: run.read.bind(run),
      output: run.output.bind(run),
      log: run.log.bind(run),
    },
  };
  try {
    if (data) new WebAssembly.Instance(data, imports);
    instantiateSync<{ reconcile(length: number): void }>(module, imports).exports.reconcile(length);
  } catch (error) {
    const message =
      error instanceof RangeError && /call stack/.test(error.message) ? "stack overflow" : messageOf(error);
    return run.result ?? run.crash("trap", message, error);
  }
  if (run.result) return run.result;
  if (run.plan === undefined) return run.crash("protocol", "reconcile returned without calling host.output");
  return { end: "plan", plan: run.plan };
}

/** Has no time limit of its own: see `withDeadline`. */
export function runInstance(executable: Executable, request: string, host: Host): RunResult {
  let memory: WebAssembly.Memory;
  try {
    memory = zeroedMemory(executable);
  } catch (error) {
    const cause = "each needs about 10 GiB of address space, so look for a limit such as `ulimit -v`";
    const message = `the host cannot make a memory for the call (${messageOf(error)}): ${cause}`;
    return { end: "crashed", kind: "trap", message, stack: "", pages: 0 };
  }
  return { ...execute(executable, memory, request, host), pages: memory.buffer.byteLength / PAGE_BYTES };
}

/** The plugin author's stack frame can be below many frames of the SDK. */
export function keepLongStacks(): void {
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, STACK_FRAMES);
}
