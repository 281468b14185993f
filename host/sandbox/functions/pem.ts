import { InputError } from "../../base/errors.js";
import { formatBytes, LIMITS } from "../limits.js";

/** Reads each PEM block that has this label, and passes over the others. */
export function readBlocks<T>(pem: string, label: string, read: (der: Buffer) => T): T[] {
  const blocks = pem.split(`-----BEGIN ${label}-----`).slice(1);
  if (blocks.length === 0) {
    // As in a Secret's `data`.
    const hint = pem.startsWith("LS0tLS1") ? "; decode the base64 first" : "";
    throw new InputError(`there is no PEM block of the type ${label}${hint}`);
  }
  return blocks.map((block, index) => {
    try {
      return read(decodeBlock(block, label));
    } catch (error) {
      const cause = error instanceof InputError ? error.message : "its DER is malformed";
      throw new InputError(`invalid ${label.toLowerCase()}${blocks.length > 1 ? ` ${index + 1}` : ""}: ${cause}`);
    }
  });
}

function decodeBlock(block: string, label: string): Buffer {
  const end = block.indexOf(`-----END ${label}-----`);
  if (end < 0) throw new InputError("it has no END line");
  const base64 = block.slice(0, end).replace(/\s/g, "");
  const der = Buffer.from(base64, "base64");
  if (der.toString("base64") !== base64) throw new InputError("it is not base64");
  if (der.length > LIMITS.certificateBytes) {
    throw new InputError(`it is too large: the limit is ${formatBytes(LIMITS.certificateBytes)}`);
  }
  return der;
}

export function formatBlock(label: string, der: Buffer): string {
  const lines = der.toString("base64").replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}
