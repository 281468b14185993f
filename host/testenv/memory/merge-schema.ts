// How server-side apply sees a value: which lists merge by key, and which maps are replaced whole.
import type { Json } from "../../base/json.js";
import type { Kind, Schema } from "../../kube/kinds.js";
import { KEY_DEFAULTS } from "../../kube/quirks.js";
import { declaredField, fieldSchema } from "../../kube/schema.js";

export interface MergeSchema {
  atomic?: boolean;
  /** A list's key fields; none makes it a set. A list without this is atomic. */
  keys?: string[];
  keyDefault?(key: string): Json | undefined;
  item?: MergeSchema;
  field(key: string): MergeSchema;
  /** Whether the key is a declared field rather than an entry of a map. Ownership of an entry is explicit. */
  declares(key: string): boolean;
}

const UNTYPED: MergeSchema = { field: () => UNTYPED, declares: () => false };
const ATOMIC: MergeSchema = { ...UNTYPED, atomic: true };
const SET: MergeSchema = { ...UNTYPED, keys: [] };

// Built-in kinds name a field the same wherever it appears, so its name is enough to say how it merges.
const STRUCT: MergeSchema = { field: (key) => BUILT_IN_FIELDS.get(key) ?? STRUCT, declares: () => true };
const keyed = (keys: string[], item = STRUCT): MergeSchema => ({
  ...STRUCT,
  keys,
  item,
  keyDefault: (key) => KEY_DEFAULTS[key],
});
const struct = (fields: Record<string, MergeSchema>): MergeSchema => ({
  ...STRUCT,
  field: (key) => (Object.hasOwn(fields, key) ? fields[key]! : STRUCT.field(key)),
});
const all = (names: string, mergeSchema: MergeSchema): [string, MergeSchema][] =>
  names.split(" ").map((name) => [name, mergeSchema]);

const METADATA = struct({ finalizers: SET, ownerReferences: keyed(["uid"], ATOMIC) });
const CONTAINER = struct({ ports: keyed(["containerPort", "protocol"]) });
const BUILT_IN_FIELDS = new Map<string, MergeSchema>([
  ["metadata", METADATA],
  ["conditions", keyed(["type"])],
  ["volumeMounts", keyed(["mountPath"])],
  ["volumeDevices", keyed(["devicePath"])],
  ["hostAliases", keyed(["ip"])],
  ["topologySpreadConstraints", keyed(["topologyKey", "whenUnsatisfiable"])],
  ["secrets", keyed(["name"], ATOMIC)],
  ...all("containers initContainers ephemeralContainers", keyed(["name"], CONTAINER)),
  ...all("env volumes webhooks", keyed(["name"])),
  ...all("selector nodeSelector podSelector namespaceSelector objectSelector labelSelector roleRef", ATOMIC),
  ...all("fieldRef resourceFieldRef configMapKeyRef secretKeyRef", ATOMIC),
]);
const SERVICE = struct({ spec: struct({ ports: keyed(["port", "protocol"]) }) });

function fromSchema(schema: Schema | undefined, isResource = schema?.["x-kubernetes-embedded-resource"]): MergeSchema {
  if (!schema) return UNTYPED;
  const listType = schema["x-kubernetes-list-type"];
  if (listType === "set") return SET;
  if (listType === "map") {
    const keys = [...(schema["x-kubernetes-list-map-keys"] ?? [])].sort();
    const keyDefault = (key: string): Json | undefined => declaredField(schema.items, key)?.default;
    return { ...UNTYPED, keys, keyDefault, item: fromSchema(schema.items) };
  }
  const isMetadata = (key: string): boolean => key === "metadata" && isResource === true;
  return {
    atomic: schema["x-kubernetes-map-type"] === "atomic",
    field: (key) => (isMetadata(key) ? METADATA : fromSchema(fieldSchema(schema, key))),
    declares: (key) => isMetadata(key) || declaredField(schema, key) !== undefined,
  };
}

export function mergeSchemaOf(kind: Kind): MergeSchema {
  if (kind.schema) return fromSchema(kind.schema, true);
  return kind.kind === "Service" ? SERVICE : STRUCT;
}
