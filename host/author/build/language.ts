import fs from "node:fs";
import path from "node:path";
import { readDocument } from "../../base/documents.js";
import { member } from "../../base/json.js";
import { check, oneOf, Place } from "../../base/shape.js";

export const LANGUAGES = ["assemblyscript", "typescript", "go"] as const;
export type Language = (typeof LANGUAGES)[number];

/** Checks `--language`. The command line does not list the choices: the image has each package that its code names. */
export function languageNamed(flag: string | undefined): Language | undefined {
  return flag === undefined ? undefined : check({ value: flag, where: () => "--language" }, oneOf(...LANGUAGES));
}

/** What the folder's plugin.yaml says. The module's manifest does not have it, since the host runs all alike. */
export async function languageOf(dir: string): Promise<Language> {
  const file = path.join(dir, "plugin.yaml");
  const document = fs.existsSync(file) ? await readDocument(file) : undefined;
  const stated = member(document?.value, "language") ?? undefined;
  return stated === undefined ? "assemblyscript" : oneOf(...LANGUAGES)(stated, new Place(document!, ["language"]));
}

/** That of the plugin whose folder is, or holds, `target`. */
export async function languageAround(target: string): Promise<Language | undefined> {
  const dir = path.resolve(target);
  if (fs.existsSync(path.join(dir, "plugin.yaml"))) return languageOf(dir);
  return path.dirname(dir) === dir ? undefined : languageAround(path.dirname(dir));
}
