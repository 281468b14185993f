// Builds plugins and calls them through the real sandbox, with the test standing in for the engine.
import fs from "node:fs";
import path from "node:path";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { buildPlugin, buildPluginWith, moduleOf } from "#host/author/build/build.js";
import { compile } from "#host/author/build/compiler.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { scratchFolder } from "../support/host.js";

export const NOW = "2030-01-01T00:00:00.250Z";
export const MANIFEST = {
  abi: 1,
  name: "sample",
  version: "1.0.0",
  reconcilers: [{ name: "main", for: { apiVersion: "v1", kind: "ConfigMap" } }],
};

/** A new folder with these files, removed when the suite ends. */
export function folderWith(files = {}) {
  const dir = fs.mkdtempSync(path.join(scratchFolder(), "a folder-"));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), text);
  }
  return dir;
}

export function buildFiles(files, manifest = MANIFEST) {
  return buildPlugin(folderWith({ "plugin.yaml": JSON.stringify(manifest), ...files }));
}

/** Without the optimiser, which takes most of a build's time. */
export function debugBuild(dir) {
  return buildPluginWith(dir, async (job) => moduleOf(await compile({ ...job, optimize: false })));
}

/**
 * Gives a function that makes one call. `object` may be JSON text, and `replies` answer the queries in turn.
 * A hook's `request` is given whole.
 */
export async function load({ bytes, manifest }) {
  const guestWith = (timeMs) => createInlineSandbox().load(bytes, { memoryBytes: 64 << 20, timeMs });
  const usual = await guestWith(30_000);
  return async (
    object = {},
    { reconciler = manifest.reconcilers[0].name, config = {}, replies = [], request, timeMs } = {},
  ) => {
    const guest = timeMs ? await guestWith(timeMs) : usual;
    const queries = [];
    const text = typeof object === "string" ? object : stringifyJson(object);
    const result = await guest.call({
      request: request
        ? stringifyJson(request)
        : `{"reconciler":"${reconciler}","object":${text},"config":${stringifyJson(config)},"now":"${NOW}"}`,
      read: (query) => stringifyJson(replies[queries.push(parseJson(query)) - 1]),
    });
    return { ...result, queries, text: result.plan, plan: result.plan && parseJson(result.plan) };
  };
}
