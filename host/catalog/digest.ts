import { createHash } from "node:crypto";

export const DIGEST = /^sha256:[0-9a-f]{64}$/;

export function digestOf(content: Uint8Array | string): string {
  return `sha256:${createHash("sha256").update(content).digest("hex")}`;
}
