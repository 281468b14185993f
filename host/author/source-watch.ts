import fs from "node:fs";
import path from "node:path";

export const POLL_MS = 100;

/** Changes whenever a file in or at `target` is saved. Polling also sees an editor's save by rename, on any disk. */
export function fingerprint(target: string, isLeftOut: (name: string) => boolean = () => false): string {
  try {
    const stat = fs.statSync(target);
    if (!stat.isDirectory()) return `${target} ${stat.mtimeMs} ${stat.size}\n`;
    const names = fs.readdirSync(target).filter((name) => !/^(\.|node_modules$)/.test(name) && !isLeftOut(name));
    return names.map((name) => fingerprint(path.join(target, name), isLeftOut)).join("");
  } catch {
    return "";
  }
}

/** The fingerprint of the files that a plugin is built from. */
export function sourceFingerprint(source: string): string {
  return fingerprint(
    source,
    (name) => name === "fixtures" || !/^[^.]*$|\.([cm]?[jt]s|go|mod|sum|ya?ml|json)$/.test(name),
  );
}
