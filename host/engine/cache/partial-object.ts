import type { KubeObject } from "../../kube/objects.js";
import type { Entry } from "../../store/informer.js";
import { type CachedObject, parseEntry } from "./cached-object.js";
import type { FieldPaths } from "./field-paths.js";

// Past this, cutting an object down costs more than it saves.
const MOST_FIELDS = 64;

export type CacheEntry = CachedObject | PartialObject;

/** How much of an object is needed: all of it, some fields, or no more than its identity and labels. */
export type Need = "whole" | FieldPaths | undefined;

/** What indexes and queries look at, in an entry or in an object that is about to become one. */
export type ObjectView = Pick<CachedObject, "namespace" | "name" | "labels" | "marks" | "owners" | "object">;

export type Metadata = Pick<CachedObject, "namespace" | "name" | "uid" | "resourceVersion" | "generation" | "labels">;

/**
 * An object of which the cache holds only the identity, the labels, and the fields that queries select. It never has a
 * mark. It is not a CachedObject, so nothing that plans a write can be given one.
 */
export class PartialObject implements Entry {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation: number | undefined;
  readonly labels: Record<string, string> | undefined;

  constructor(
    metadata: Metadata,
    /** The length of the whole object's JSON. */
    readonly size: number,
    readonly fields?: FieldPaths,
    /** The JSON of `fields`. */
    readonly projected?: string,
  ) {
    this.namespace = metadata.namespace;
    this.name = metadata.name;
    this.uid = metadata.uid;
    this.resourceVersion = metadata.resourceVersion;
    this.generation = metadata.generation;
    this.labels = metadata.labels;
  }

  get isPartial(): true {
    return true;
  }

  get marks(): readonly never[] {
    return [];
  }

  get owners(): readonly never[] {
    return [];
  }

  /** It has `fields` and no others, so ask `holds` first. */
  get object(): KubeObject {
    if (this.projected === undefined) throw new Error(`the content of "${this.name}" is not in the cache`);
    return parseEntry(this, this.projected).object;
  }
}

export function holds(object: ObjectView, need: Need): boolean {
  if (!need || !(object instanceof PartialObject)) return true;
  return need !== "whole" && object.fields !== undefined && object.fields.includes(need);
}

export function bothNeeds(left: Need, right: Need): Need {
  if (!left || !right) return left ?? right;
  if (left === "whole" || right === "whole") return "whole";
  const union = left.union(right);
  return union.size > MOST_FIELDS ? "whole" : union;
}
