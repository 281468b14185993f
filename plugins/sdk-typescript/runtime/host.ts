// The guest's side of ABI 1. host/author/typescript/quickjs.wat has the other side of `host`, in the same order.
declare function host(operation: number, a: unknown, b: unknown, c?: unknown, d?: unknown): unknown;

const [READ, OUTPUT, LOG, ENCODE, HAS_BLANK] = [0, 1, 2, 3, 4];
const [RECEIVE, DECODE, SET_TIME, ABORT, RUN_JOBS, LISTEN] = [5, 6, 7, 8, 9, 10];

const { parse, stringify, rawJSON } = JSON as JSON & { rawJSON(text: string): object };

// With this, any JSON.stringify writes a bigint exactly, where it would otherwise throw.
Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint) {
    return rawJSON(`${this}`);
  },
  writable: true,
  configurable: true,
});

function keepIntegers(_key: string, value: unknown, { source = "" } = {}): unknown {
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
}

export const parseExactly = (text: string): unknown => parse(text, keepIntegers);

/** A message comes as text only where it may hold a long integer, since a reviver is slow. */
const messageOf = (given: unknown): unknown => (typeof given === "string" ? parseExactly(given) : given);

/** JSON would write these as null or {}, which the cluster would take for a field that is unset or empty. */
function refuseLosses(key: string, value: unknown): unknown {
  const where = key ? `"${key}"` : "the result";
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`${where} is ${value}`);
  if (value instanceof Promise) throw new Error(`${where} is a Promise: await it`);
  if (value instanceof Set) throw new Error(`${where} is a Set: write [...set]`);
  if (value instanceof Map) throw new Error(`${where} is a Map: write Object.fromEntries(map)`);
  if (value instanceof Iterator) throw new Error(`${where} is an iterator: write [...iterator]`);
  return value;
}

function textOf(message: unknown): string {
  const text = stringify(message);
  return host(HAS_BLANK, text, 0) ? stringify(message, refuseLosses) : text;
}

/** As env.abort takes a text: UTF-16, after its size in bytes. */
function managed(whole: string): Uint16Array {
  const text = whole.slice(0, 4096);
  return Uint16Array.of(2 * text.length, 0, ...text.split("").map((unit) => unit.charCodeAt(0)));
}

export const receive = (length: number): unknown => messageOf(host(RECEIVE, length, 0));
export const read = (query: object): unknown => messageOf(host(READ, textOf(query), 0));
export const output = (message: unknown): void => void host(OUTPUT, textOf(message), 0);
export const log = (level: number, line: string): void => void host(LOG, line.toWellFormed(), level);
export const encode = (text: string): Uint8Array => host(ENCODE, text.toWellFormed(), 0) as Uint8Array;
export const decode = (bytes: Uint8Array): string => (host(DECODE, bytes, 0) as string).toWellFormed();
export const setTime = (milliseconds: number): void => void host(SET_TIME, milliseconds, 0);
/** Runs promises' callbacks until there are none left. */
export const runJobs = (): void => void host(RUN_JOBS, 0, 0);

export function abort(message: string, { file = "", line = 0, column = 0 } = {}): never {
  return host(ABORT, managed(message), managed(file), line, column) as never;
}

export function listen(
  started: () => void,
  reconcile: (length: number) => void,
  rejected: (promise: object, reason: unknown, isHandled: number) => void,
): void {
  host(LISTEN, started, reconcile, rejected);
}
