import { ask } from "./host";
import { Json } from "./json/value";
import { utf8 } from "./json/writer";
import { Result } from "./result";

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const PAD = 0x3d;

/** The UTF-8 bytes of a string; bytes stay as they are. */
export function toBytes<T>(data: T): Uint8Array {
  if (!isString<T>()) return data;
  else {
    const text = utf8(changetype<string>(data));
    const bytes = new Uint8Array(<i32>text.length);
    memory.copy(bytes.dataStart, text.start, text.length);
    return bytes;
  }
}

/** Reads bytes as UTF-8, unchecked. */
export function toText(bytes: Uint8Array): string {
  return String.UTF8.decodeUnsafe(bytes.dataStart, bytes.length);
}

/** Bytes as hexadecimal digits, in lower case. */
export function toHex(bytes: Uint8Array): string {
  const digits = new Uint8Array(bytes.length * 2);
  for (let i = 0; i < digits.length; i++) {
    digits[i] = "0123456789abcdef".charCodeAt(i & 1 ? bytes[i >> 1] & 15 : bytes[i >> 1] >> 4);
  }
  return toText(digits);
}

/** Standard base64 with padding, as in a Secret, of a string or bytes. */
export function encodeBase64<T>(data: T): string {
  const bytes = toBytes<T>(data);
  const text = new Uint8Array(((bytes.length + 2) / 3) * 4);
  for (let at = 0, out = 0; at < bytes.length; at += 3) {
    const count = min(bytes.length - at, 3);
    let group = 0;
    for (let i = 0; i < 3; i++) group = (group << 8) | (i < count ? <i32>bytes[at + i] : 0);
    for (let i = 0; i < 4; i++) text[out++] = i <= count ? BASE64.charCodeAt((group >> (18 - 6 * i)) & 63) : PAD;
  }
  return toText(text);
}

/** Takes what Kubernetes takes: the standard alphabet, padded, with any line breaks. */
export function decodeBase64(text: string): Result<Uint8Array> {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  let digits = 0;
  let pads = 0;
  let bits = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code == 0x0a || code == 0x0d) continue;
    if (code == PAD) {
      pads++;
      continue;
    }
    const digit = base64Digit(code);
    // The text may be a secret, so the error does not quote it.
    if (digit < 0 || pads > 0) return new Result(new Uint8Array(0), "invalid base64: unexpected character");
    bits = (bits << 6) | digit;
    if (digits++ % 4 > 0) bytes[length++] = bits >> ((-2 * digits) & 6);
  }
  if (pads > 2 || (digits + pads) % 4 != 0) return new Result(new Uint8Array(0), "invalid base64: wrong length");
  return new Result(bytes.subarray(0, length));
}

/** Secure random bytes. They differ on every call, so use them only in a `createOnly` child. See also `generate`. */
export function randomBytes(count: i32): Uint8Array {
  return decodeBase64(ask(Json.object().set("random", count)).get("base64").asString()).value;
}

function base64Digit(code: i32): i32 {
  if (<u32>(code - 0x41) < 26) return code - 0x41;
  if (<u32>(code - 0x61) < 26) return code - 0x61 + 26;
  if (<u32>(code - 0x30) < 10) return code - 0x30 + 52;
  return code == 0x2b ? 62 : code == 0x2f ? 63 : -1;
}
