// Modules on this machine: bundled ones, and files.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { InputError } from "../base/errors.js";
import { readInput } from "../base/files.js";
import { checkModule } from "../sandbox/check.js";
import { type Manifest, manifestOf } from "./manifest.js";
import { naming } from "./load-error.js";

const BUNDLED = fileURLToPath(new URL("../plugins/", import.meta.url));

function bundledNames(): string[] {
  const files = fs.existsSync(BUNDLED) ? fs.readdirSync(BUNDLED) : [];
  return files.filter((file) => file.endsWith(".wasm")).map((file) => file.slice(0, -".wasm".length));
}

export function readBundled(name: string): Promise<Uint8Array> {
  const names = bundledNames();
  if (!names.includes(name)) throw new InputError(`no such bundled plugin; there are: ${names.join(", ") || "none"}`);
  return readInput(`${BUNDLED}${name}.wasm`);
}

/** What a command was pointed at: a file, or else the bundled plugin of that name. */
export function readFileOrBundled(file: string): Promise<Uint8Array> {
  return !fs.existsSync(file) && bundledNames().includes(file) ? readBundled(file) : readInput(file);
}

/** Checks a module without running it. `origin` names it in an error. */
export function examineModule(bytes: Uint8Array, origin: string): Promise<Manifest> {
  return naming(origin, () => (checkModule(bytes), manifestOf(bytes)));
}
