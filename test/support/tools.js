// Other people's programs that tests run: `await tool("oras")` gives the path of one.
// Asking is how a suite declares what it needs, so the runner keeps no list that could go stale.
import path from "node:path";
import { cacheFolder } from "#host/base/cache-folder.js";
import { findOrInstall, PROGRAMS } from "./programs.js";
import { leaveOutOfUnitRun, skipSuite } from "./suite.js";

const found = new Map();

/** Skips the suite if the program can be neither found nor installed. */
export async function tool(name) {
  if (!PROGRAMS[name]) throw new Error(`add ${name} to PROGRAMS in test/support/programs.js`);
  if (PROGRAMS[name].server) leaveOutOfUnitRun();
  if (!found.has(name)) found.set(name, findOrInstall(name));
  return found.get(name).catch((error) => skipSuite(error.message));
}

/** The variables under which `reconcilium build` finds Go, and one cache of its standard library in any home folder. */
export async function goEnvironment() {
  const PATH = `${path.dirname(await tool("go"))}${path.delimiter}${process.env.PATH}`;
  return { PATH, GOCACHE: path.join(cacheFolder(), "go-build"), GOPROXY: "off", GOTOOLCHAIN: "local" };
}
