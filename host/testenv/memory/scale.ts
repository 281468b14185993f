// The `scale` subresource: an object's replicas, read and written as an autoscaling/v1 Scale.
import { member, type Json, type JsonObject } from "../../base/json.js";
import { CRDS } from "../../kube/built-in-kinds.js";
import { collectionOf, describeKind, type Kind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { invalidValue } from "../../kube/schema.js";
import { checkedBody, checkPreconditions, patched, type PatchType } from "./bodies.js";
import { itemsAt, objectWith, valueAt } from "./fields.js";
import type { Registry, Write } from "./registry.js";
import { invalid, noSuchPath, unreadableObject } from "./status-errors.js";
import type { Storage } from "./storage.js";

const SCALE = describeKind({ apiVersion: "autoscaling/v1", kind: "Scale" });
const WORKLOADS = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

/** Where an object keeps what its Scale shows. */
type ScaleFields = { replicas: string; current: string; selector?: string };

function scaleFieldsOf(kind: Kind, storage: Storage): ScaleFields | undefined {
  if (!kind.schema) {
    const fields = { replicas: "spec.replicas", current: "status.replicas", selector: "spec.selector" };
    return WORKLOADS.includes(kind.kind) ? fields : undefined;
  }
  const crd = storage.get(CRDS, undefined, collectionOf(kind));
  const version = itemsAt(crd, "spec.versions").find(({ name }) => name === kind.version);
  const [replicas, current, selector] = ["specReplicasPath", "statusReplicasPath", "labelSelectorPath"].map((key) =>
    (valueAt(version, `subresources.scale.${key}`) as string | undefined)?.slice(1),
  );
  return replicas && current ? { replicas, current, selector } : undefined;
}

function selectorText(selector: Json | undefined): string | undefined {
  if (selector === undefined || typeof selector === "string") return selector;
  const expressions = itemsAt(selector, "matchExpressions").map(({ key, operator, values }) => {
    if (Array.isArray(values)) return `${key} ${String(operator).toLowerCase()} (${values.join(",")})`;
    return operator === "Exists" ? `${key}` : `!${key}`;
  });
  // A ReplicationController's selector is a plain map.
  const labels = member(selector, "matchLabels") ?? (expressions.length > 0 ? {} : selector);
  const pairs = Object.entries(labels as JsonObject).map(([key, value]) => `${key}=${value}`);
  return [...pairs, ...expressions].sort().join(",");
}

export class ScaleEndpoint {
  private readonly fields: ScaleFields;

  /** Throws 404 for a kind that cannot be scaled. */
  constructor(
    private readonly registry: Registry,
    storage: Storage,
    private readonly write: Write,
  ) {
    const fields = scaleFieldsOf(write.kind, storage);
    if (!fields) throw noSuchPath();
    this.fields = fields;
  }

  get(): KubeObject {
    return this.scaleOf(this.registry.existing(this.write));
  }

  replace(scale: Json): KubeObject {
    return this.scaleOf(this.registry.patch(this.write, "merge", this.changeFor(scale)));
  }

  patch(type: PatchType, patch: Json): KubeObject {
    return this.replace(patched(this.get(), type, patch));
  }

  apply(scale: Json, force: boolean): KubeObject {
    return this.scaleOf(this.registry.apply(this.write, this.changeFor(scale), force));
  }

  private scaleOf(object: KubeObject): KubeObject {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    const { replicas, current, selector } = this.fields;
    const wanted = valueAt(object, replicas) ?? (this.write.kind.schema ? 0 : 1);
    return {
      kind: SCALE.kind,
      apiVersion: SCALE.apiVersion,
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: wanted === 0 ? {} : { replicas: wanted },
      status: {
        replicas: valueAt(object, current) ?? 0,
        selector: selectorText(selector && valueAt(object, selector)),
      },
    };
  }

  /** The part of the object that this Scale stands for. */
  private changeFor(body: Json): JsonObject {
    const { metadata, spec } = checkedBody({ ...this.write, kind: SCALE }, body);
    const replicas = member(spec, "replicas") ?? 0;
    if (!Number.isInteger(replicas)) throw unreadableObject(".spec.replicas: expected a whole number");
    if ((replicas as number) < 0) {
      const cause = invalidValue("spec.replicas", replicas, "must be greater than or equal to 0");
      throw invalid(SCALE, metadata.name, [cause]);
    }
    // The server does not check the uid of a custom kind's Scale.
    if (!this.write.kind.schema)
      checkPreconditions(this.write, this.registry.existing(this.write), { uid: metadata.uid });
    const { resourceVersion } = metadata;
    return { ...objectWith(this.fields.replicas, replicas), metadata: resourceVersion ? { resourceVersion } : {} };
  }
}
