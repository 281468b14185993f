import os from "node:os";
import path from "node:path";

/** Our folder in the user's cache. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  if (env.XDG_CACHE_HOME) return path.join(env.XDG_CACHE_HOME, "reconcilium");
  if (process.platform === "win32" && env.LOCALAPPDATA) return path.join(env.LOCALAPPDATA, "reconcilium");
  return path.join(os.homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "reconcilium");
}
