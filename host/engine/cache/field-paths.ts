import { LRUCache } from "lru-cache";
import { compactJson } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import { parsePath, type Path, project } from "../../kube/paths.js";
import { IDENTITY_PATHS } from "./cached-object.js";

const recent = new LRUCache<string, FieldPaths>({ max: 256 });

/** Some fields of an object. Its identity is always among them. */
export class FieldPaths {
  private readonly texts: Set<string>;
  private readonly paths: Path[];
  // All objects that the same queries read share one union.
  private unions: WeakMap<FieldPaths, FieldPaths> | undefined;

  /** Many queries differ only in their names and values, and so can share one. */
  static of(texts: string[]): FieldPaths {
    const key = JSON.stringify(texts);
    const fields = recent.get(key) ?? new FieldPaths(texts);
    recent.set(key, fields);
    return fields;
  }

  private constructor(texts: Iterable<string>) {
    this.texts = new Set([...IDENTITY_PATHS, ...texts]);
    this.paths = [...this.texts].map((text) => parsePath(text));
  }

  get size(): number {
    return this.texts.size;
  }

  includes(other: FieldPaths): boolean {
    if (other === this) return true;
    for (const text of other.texts) if (!this.texts.has(text)) return false;
    return true;
  }

  equals(other: FieldPaths): boolean {
    return this.texts.size === other.texts.size && this.includes(other);
  }

  union(other: FieldPaths): FieldPaths {
    if (this.includes(other)) return this;
    if (other.includes(this)) return other;
    const union = this.unions?.get(other) ?? new FieldPaths([...this.texts, ...other.texts]);
    (this.unions ??= new WeakMap()).set(other, union);
    return union;
  }

  /** The object's JSON, cut down to these fields. */
  project(object: KubeObject): string {
    return compactJson(project(object, this.paths));
  }
}
