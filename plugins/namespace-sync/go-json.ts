import { Json } from "reconcilium/sdk";

/** Compact JSON with the escapes that Go adds. In JSON these characters can only stand inside a string. */
export function goJson(value: Json): string {
  return value
    .toString()
    .replaceAll("<", "\\u003c")
    .replaceAll(">", "\\u003e")
    .replaceAll("&", "\\u0026")
    .replaceAll("\u2028", "\\u2028")
    .replaceAll("\u2029", "\\u2029");
}
