import path from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE_ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const SDK_FOLDER = path.join(PACKAGE_ROOT, "plugins", "sdk");
export const TYPESCRIPT_SDK = path.join(PACKAGE_ROOT, "plugins", "sdk-typescript");
export const GO_SDK = path.join(PACKAGE_ROOT, "plugins", "sdk-go");

/** For a source file or a function. The standard library, the SDK and generated code all begin with a tilde. */
export function isAuthors(name: string): boolean {
  return !name.replace(/^(start|export):/, "").startsWith("~");
}
