// What an editor and `tsc` need to check a TypeScript plugin. It refers to nothing outside the plugin's folder.
import fs from "node:fs";
import path from "node:path";
import { writeOutput } from "../../base/files.js";
import type { Manifest } from "../../catalog/manifest.js";
import { TYPESCRIPT_SDK } from "../build/locations.js";
import { generateConfigType } from "../generate/typescript.js";

const CONFIG_TYPE = ".reconcilium/config.d.ts";

export const TSCONFIG = `{
  "compilerOptions": {
    "target": "es2024",
    "lib": ["esnext"],
    "types": [],
    "module": "preserve",
    "allowImportingTsExtensions": true,
    "strict": true,
    "noEmit": true,
    "skipLibCheck": true,
    "paths": {
      "reconcilium/plugin": ["./.reconcilium/plugin.d.ts"],
      "reconcilium/plugin/*": ["./.reconcilium/*.d.ts"]
    }
  },
  "include": ["**/*.ts", ".reconcilium/*.d.ts"]
}
`;

/** The declaration files, by name. scripts/build.js writes two of them, from the SDK and the host's own types. */
export function editorTypes(manifest: Pick<Manifest, "config">): Map<string, string> {
  const read = (file: string | URL): string => fs.readFileSync(file, "utf8");
  return new Map([
    [".reconcilium/plugin.d.ts", read(new URL("plugin.d.ts", import.meta.url))],
    [".reconcilium/testing.d.ts", read(new URL("testing.d.ts", import.meta.url))],
    [".reconcilium/kinds.d.ts", read(path.join(TYPESCRIPT_SDK, "kinds.d.ts"))],
    [".reconcilium/globals.d.ts", read(path.join(TYPESCRIPT_SDK, "globals.d.ts"))],
    [CONFIG_TYPE, generateConfigType(manifest.config)],
  ]);
}

/** Keeps the type of `config()` in step with plugin.yaml, in a folder that has one. */
export async function refreshConfigType(dir: string, { config }: Manifest): Promise<void> {
  const [file, text] = [path.join(dir, CONFIG_TYPE), generateConfigType(config)];
  if (!fs.existsSync(file) || fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n") === text) return;
  // The module does not need it, and the folder may be read-only.
  await writeOutput(file, text).catch(() => {});
}
