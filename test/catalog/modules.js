// Small plugins for the tests of the catalog, the command line and the chart.
import { withManifest } from "#host/catalog/manifest.js";
import { plugin } from "../support/wat.js";

export const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap" };

export const manifest = (fields = {}) => ({
  abi: 1,
  name: "sample",
  version: "1.0.0",
  reconcilers: [{ name: "main", for: CONFIG_MAPS }],
  ...fields,
});

const code = (character) => `(i32.const ${character.charCodeAt(0)})`;

/**
 * A module that does as its object says. Each `order(message)` in the object is a query, and the last is the plan.
 * Every @ in them becomes `version`, one character, so that a test can tell which module ran.
 */
export function obedient(fields, version = "1") {
  const body = `(local $at i32) (local $start i32) (local $end i32) (local $open i32) (local $byte i32)
    (call $input (i32.const 0))
    (loop $next
      (local.set $byte (i32.load8_u (local.get $at)))
      (if (i32.eq (local.get $byte) ${code("'")}) (then (i32.store8 (local.get $at) ${code('"')})))
      (if (i32.eq (local.get $byte) ${code("@")}) (then (i32.store8 (local.get $at) ${code(version)})))
      (if (i32.eq (local.get $byte) ${code("^")}) (then
        (if (local.get $end) (then (drop (call $read (local.get $start) (i32.sub (local.get $end) (local.get $start))))))
        (local.set $start (i32.add (local.get $at) (i32.const 1)))))
      (if (i32.eq (local.get $byte) ${code("~")}) (then (local.set $end (local.get $at))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $length))))
    (call $output (local.get $start) (i32.sub (local.get $end) (local.get $start)))`;
  return withManifest(plugin(body), manifest(fields));
}

export const order = (...messages) =>
  messages.map((message) => `^${JSON.stringify(message).replaceAll('"', "'")}~`).join("");

/** It reconciles a namespace's ConfigMaps that are labelled `parent`, and owns ConfigMaps there. */
export function copier(namespace, { version, finalizer, ...fields } = {}) {
  const reconcilers = [{ name: "main", for: { ...CONFIG_MAPS, namespace, labelSelector: "parent" }, finalizer }];
  return obedient({ reconcilers, owns: [{ ...CONFIG_MAPS, namespace }], ...fields }, version);
}

export const childOf = (namespace, name) => ({ ...CONFIG_MAPS, namespace, name: `${name}-copy` });

/** A parent for `copier`. Its child gets `value`, and the module's version. */
export function parent(namespace, name, value = "first") {
  const object = { ...CONFIG_MAPS, metadata: { name: `${name}-copy` }, data: { value, version: "@" } };
  const metadata = { namespace, name, labels: { parent: "true" } };
  return { ...CONFIG_MAPS, metadata, data: { orders: order({ children: [{ object }] }) } };
}
