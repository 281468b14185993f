// Other people's programs that tests use as the other side: `await tool("oras")` gives the path of one.
// It is taken from PATH, or else installed from conda-forge into the user's cache folder.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

const PACKAGES = { oras: "oras=1.2.3", cosign: "cosign=3.0.4", helm: "kubernetes-helm=4.2.0" };
const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "reconcilium", "tools");

const onPath = (name) =>
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));

export async function tool(name) {
  const prefix = path.join(CACHE, name);
  const installed = path.join(prefix, "bin", name);
  const found = onPath(name) ?? (fs.existsSync(installed) && installed);
  if (found) return found;
  const conda = ["micromamba", "mamba", "conda"].map(onPath).find(Boolean);
  if (!conda || !PACKAGES[name]) {
    throw new Error(`this test needs ${name} on PATH${PACKAGES[name] ? ", or micromamba to install it" : ""}`);
  }
  // Another suite may be installing it too. These programs are static, so the folder can be moved into place.
  const draft = `${prefix}.${process.pid}`;
  await promisify(execFile)(conda, ["create", "-y", "-p", draft, "-c", "conda-forge", PACKAGES[name]]);
  if (fs.existsSync(installed)) fs.rmSync(draft, { recursive: true });
  else fs.renameSync(draft, prefix);
  return installed;
}
