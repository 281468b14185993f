// The part of the web's globals that a pure function can have. globals.d.ts declares them.
import structuredClone from "@ungap/structured-clone";
import type { RandomReply } from "../abi.js";
import { ask, AT_TOP_LEVEL, isStartingUp } from "./call.js";
import { describe, isCalledByAuthor } from "./failure.js";
import { decode, encode, log } from "./host.js";

const MOST_RANDOM_BYTES = 4096;

const bytesOf = (data: ArrayBuffer | ArrayBufferView): Uint8Array =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return encode(`${text}`);
  }
}

class TextDecoder {
  readonly encoding = "utf-8";

  constructor(
    label = "utf-8",
    private readonly options: { fatal?: boolean; ignoreBOM?: boolean } = {},
  ) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError("a plugin's TextDecoder reads only UTF-8");
  }

  decode(data: ArrayBuffer | ArrayBufferView = new ArrayBuffer(0), { stream = false } = {}): string {
    if (stream) throw new RangeError("a plugin's TextDecoder cannot stream: decode all the bytes at once");
    const bytes = bytesOf(data);
    const text = decode(bytes);
    if (this.options.fatal && encode(text).toHex() !== bytes.toHex()) throw new TypeError("the data is not UTF-8");
    return text.startsWith("\ufeff") && !this.options.ignoreBOM ? text.slice(1) : text;
  }
}

function getRandomValues<T extends ArrayBufferView>(array: T): T {
  const bytes = bytesOf(array);
  for (let at = 0; at < bytes.length; at += MOST_RANDOM_BYTES) {
    const { base64 } = ask({ random: Math.min(bytes.length - at, MOST_RANDOM_BYTES) }) as RandomReply;
    // A recording has a mask in place of the bytes, and must still replay.
    if (!base64.startsWith("[")) bytes.subarray(at).setFromBase64(base64);
  }
  return array;
}

function randomUUID(): string {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6]! & 0x0f) | 0x40;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

const fixedRandom = Math.random;
let seed: Uint32Array | undefined;

// The generator is sfc32. Only a call that uses it asks the host for a seed, since that makes the call sensitive.
Math.random = function random(): number {
  if (isStartingUp()) {
    // Libraries use it for private keys in maps, which may as well be the same in every call.
    if (isCalledByAuthor()) throw new Error(AT_TOP_LEVEL);
    return fixedRandom();
  }
  seed ??= getRandomValues(new Uint32Array(4));
  const [a = 0, b = 0, c = 0, counter = 0] = seed;
  const next = (a + b + counter) >>> 0;
  seed.set([b ^ (b >>> 9), c + (c << 3), ((c << 21) | (c >>> 11)) + next, counter + 1]);
  return next / 2 ** 32;
};

// At the top level the time is 1970, and would be for good.
const RealDate = Date;
const realNow = Date.now;
const GuardedDate = new Proxy(Date, {
  construct(target, parts, subclass) {
    if (parts.length === 0 && isStartingUp() && isCalledByAuthor()) throw new Error(AT_TOP_LEVEL);
    return Reflect.construct(target, parts, subclass) as object;
  },
});
Date.now = function now(): number {
  if (isStartingUp() && isCalledByAuthor()) throw new Error(AT_TOP_LEVEL);
  return realNow();
};

/** Libraries compare a value's constructor with Date, so the proxy stays only while top-level code runs. */
export function endTopLevel(): void {
  globalThis.Date = RealDate;
}

const logger =
  (level: number) =>
  (...values: unknown[]): void =>
    log(level, values.map(describe).join(" "));

Object.assign(globalThis, {
  console: { debug: logger(0), log: logger(1), info: logger(1), warn: logger(2), error: logger(3) },
  crypto: { getRandomValues, randomUUID },
  Date: GuardedDate,
  structuredClone,
  TextDecoder,
  TextEncoder,
});
