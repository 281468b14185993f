// One call of a compiled plugin, for inputs that no API server would store and for tests that need thousands.
import fs from "node:fs";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { definePlugin } from "#host/catalog/definition.js";
import { parsePath, project, valuesAt } from "#host/kube/paths.js";
import { matchesLabels, parseLabelSelector } from "#host/kube/selectors.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";

const IDENTITY = [".apiVersion", ".kind", ".metadata.name", ".metadata.namespace", ".metadata.uid"];

export function bundled(name) {
  return fs.readFileSync(`dist/plugins/${name}.wasm`);
}

function answer(query, objects) {
  if (query.outcomes) return { generation: null, items: null };
  const labels = parseLabelSelector(query.labelSelector ?? "");
  const paths = query.select && [...IDENTITY, ...query.select].map(parsePath);
  const items = objects
    .filter(({ kind, metadata }) => kind === query.kind && matchesLabels(labels, metadata.labels))
    .filter(({ metadata }) => ["name", "namespace"].every((key) => !query[key] || query[key] === metadata[key]))
    .filter((object) =>
      Object.entries(query.where ?? {}).every(([path, value]) => valuesAt(object, parsePath(path)).includes(value)),
    )
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .map((object) => (paths ? project(object, paths) : object));
  return { items, served: true, resource: `${query.kind.toLowerCase()}s`, namespaced: true };
}

/** Gives `(object, objects) => plan`, where `objects` is all that the plugin can read. A failed call throws. */
export async function caller(name, given = {}) {
  const settings = { name, bytes: bundled(name), config: given, clusters: ["hub"], limits: { time: "20s" } };
  const { guest, config, reconcilers } = await definePlugin(settings, createInlineSandbox());
  return async (object, objects = []) => {
    const result = await guest.call({
      request: stringifyJson({ reconciler: reconcilers[0].name, object, config, now: "2026-01-01T00:00:00Z" }),
      read: (query) => stringifyJson(answer(parseJson(query), objects)),
    });
    if (result.end !== "plan") throw new Error(`the call failed: ${result.message}`);
    return parseJson(result.plan);
  };
}
