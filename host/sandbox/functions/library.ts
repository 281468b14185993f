// What all host functions share: typed arguments, and the form of a reply.
import { InputError } from "../../base/errors.js";
import { isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { formatBytes, LIMITS } from "../limits.js";

/** A reply is `{value}` or `{error}`. A violation is the plugin's own mistake, and fails its call. */
export type Answer = { reply: string } | { violation: string } | { query: string };
/** Where a function is, if most users of its library should not pay for loading it. */
type Elsewhere = { file: string };
export type Library = (name: string, values: JsonObject) => Answer | Elsewhere;

/** Throws an InputError for what a user may have written. The input may be secret, so no message quotes it. */
type HostFunction = (args: Arguments) => Json | JsonText | EngineQuery;

/** A value that is serialised already. */
export class JsonText {
  constructor(readonly text: string) {}
}

/** For a function that is not pure. The engine answers it as a read, so a recording holds the reply. */
export class EngineQuery {
  constructor(readonly args: JsonObject) {}
}

class ArgumentError extends Error {}

const isStrings = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

export class Arguments {
  constructor(private readonly values: JsonObject) {}

  has(key: string): boolean {
    // Go writes null for an empty list.
    return (member(this.values, key) ?? null) !== null;
  }

  json(key: string): Json {
    const value = member(this.values, key);
    if (value === undefined) throw new ArgumentError(`"${key}"`);
    return value;
  }

  string(key: string, maxBytes = Infinity): string {
    const value = member(this.values, key);
    if (typeof value !== "string") throw new ArgumentError(`a string as "${key}"`);
    if (Buffer.byteLength(value) > maxBytes) {
      throw new InputError(`the ${key} is too long: the limit is ${formatBytes(maxBytes)}`);
    }
    return value;
  }

  oneOf<T extends string>(key: string, allowed: readonly T[]): T {
    const value = this.string(key) as T;
    if (!allowed.includes(value)) throw new InputError(`the ${key} is not one of ${allowed.join(", ")}`);
    return value;
  }

  strings(key: string): string[] {
    const value = member(this.values, key);
    if (!isStrings(value)) throw new ArgumentError(`a list of strings as "${key}"`);
    return value;
  }

  /** A map whose values are lists of strings. One string stands for a list. */
  lists(key: string): [string, string[]][] {
    const value = member(this.values, key);
    const entries = isObject(value) && Object.entries(value).map(([name, it]) => [name, [it ?? []].flat()] as const);
    if (!entries || !entries.every(([, it]) => isStrings(it))) throw new ArgumentError(`a map of strings as "${key}"`);
    return entries as [string, string[]][];
  }

  flag(key: string): boolean {
    const value = member(this.values, key);
    if (typeof value !== "boolean") throw new ArgumentError(`true or false as "${key}"`);
    return value;
  }

  integer(key: string): number {
    const value = member(this.values, key);
    if (typeof value !== "bigint" && !Number.isInteger(value)) throw new ArgumentError(`an integer as "${key}"`);
    return Number(value);
  }

  bytes(key: string): Buffer {
    const text = this.string(key);
    const bytes = Buffer.from(text, "base64");
    // Node skips what is not base64, which would give the digest of other bytes.
    if (bytes.toString("base64") !== text) throw new ArgumentError(`padded base64 as "${key}"`);
    return bytes;
  }
}

/** Counts a result as it is built, so that a small input cannot expand without bound outside the plugin's memory. */
export class ResultSize {
  private bytes = 0;

  add(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= LIMITS.functionResultBytes) return;
    throw new InputError(`the result is too large: the limit is ${formatBytes(LIMITS.functionResultBytes)}`);
  }
}

export function defineLibrary(library: string, functions: Record<string, HostFunction | Elsewhere>): Library {
  return (name, values) => {
    if (!Object.hasOwn(functions, name)) {
      return { violation: `there is no function ${library}.${name}; there are: ${Object.keys(functions).join(", ")}` };
    }
    const run = functions[name]!;
    if ("file" in run) return run;
    try {
      const value = run(new Arguments(values));
      if (value instanceof EngineQuery) {
        return { query: JSON.stringify({ function: { name: `${library}.${name}`, ...value.args } }) };
      }
      const text = value instanceof JsonText ? value.text : JSON.stringify(value);
      new ResultSize().add(Buffer.byteLength(text));
      return { reply: `{"value":${text}}` };
    } catch (error) {
      if (error instanceof ArgumentError) return { violation: `${library}.${name} needs ${error.message}` };
      // The messages of other people's libraries quote their input.
      const message = error instanceof InputError ? error.message : `${library}.${name} cannot handle this input`;
      return { reply: JSON.stringify({ error: message }) };
    }
  };
}
