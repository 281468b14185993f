import { toHex } from "./bytes";
import { isDigit } from "./json/text";
import { sha256 } from "./sha256";

const HASH_LENGTH = 10;

/** The start of the SHA-256 of `text`, in hex. For a Json value, hash `value.sorted().toString()`. */
export function shortHash(text: string, length: i32 = HASH_LENGTH): string {
  return toHex(sha256(text)).substring(0, length);
}

/** `name` if it fits. Otherwise its start and a hash of the whole, so that long names stay apart. */
export function truncateName(name: string, limit: i32 = 63): string {
  return name.length <= limit ? name : hashedName(name, name, limit);
}

/** `prefix`, cut to fit, then a dash and a hash of `identity`. */
export function hashedName(prefix: string, identity: string, limit: i32 = 63): string {
  let end = min(prefix.length, limit - HASH_LENGTH - 1);
  // A dot before the dash would make the name invalid.
  while (end > 0 && !isAlphanumeric(prefix.charCodeAt(end - 1))) end--;
  const hash = shortHash(identity, min(limit, HASH_LENGTH));
  return end > 0 ? `${prefix.substring(0, end)}-${hash}` : hash;
}

/** In `glob`, `*` stands for any run of characters, and nothing else is special. */
export function matchesGlob(glob: string, text: string): bool {
  const parts = glob.split("*");
  if (parts.length < 2) return glob == text;
  if (!text.startsWith(parts[0])) return false;
  let at = parts[0].length;
  for (let i = 1; i < parts.length - 1; i++) {
    if (parts[i].length == 0) continue;
    at = text.indexOf(parts[i], at);
    if (at < 0) return false;
    at += parts[i].length;
  }
  const last = parts[parts.length - 1];
  return text.length - last.length >= at && text.endsWith(last);
}

/** Whether it can name a Namespace or a Service. */
export function isDnsLabel(text: string): bool {
  return text.length <= 63 && isDnsPart(text, 0, text.length);
}

/** Whether it can name most other kinds. */
export function isDnsSubdomain(text: string): bool {
  let start = 0;
  for (let i = 0; i <= text.length; i++) {
    if (i < text.length && text.charCodeAt(i) != 0x2e) continue;
    if (!isDnsPart(text, start, i)) return false;
    start = i + 1;
  }
  return text.length <= 253;
}

/** Whether it can be the key of a label. */
export function isLabelKey(text: string): bool {
  const slash = text.indexOf("/");
  const name = text.substring(slash + 1);
  return name.length > 0 && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.substring(0, slash)));
}

/** Whether it can be the value of a label. */
export function isLabelValue(text: string): bool {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    const inside = i > 0 && i < text.length - 1;
    if (!isAlphanumeric(code) && !(inside && (code == 0x2d || code == 0x2e || code == 0x5f))) return false;
  }
  return text.length <= 63;
}

function isDnsPart(text: string, start: i32, end: i32): bool {
  for (let i = start; i < end; i++) {
    const code = text.charCodeAt(i);
    const inside = i > start && i < end - 1;
    if (!isDigit(code) && <u32>(code - 0x61) >= 26 && !(inside && code == 0x2d)) return false;
  }
  return end > start;
}

function isAlphanumeric(code: i32): bool {
  return isDigit(code) || <u32>((code | 0x20) - 0x61) < 26;
}
