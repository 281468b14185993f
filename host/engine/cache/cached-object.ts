import { compactJson, parseJson, stringifyJson } from "../../base/json.js";
import type { KubeObject, ManagedFieldsEntry, OwnerReference } from "../../kube/objects.js";
import { parsePath, project } from "../../kube/paths.js";
import type { Entry } from "../../store/informer.js";
import { type Mark, type MarkedObject, parseMark, RELEASED } from "../ownership/marks.js";
import { isProof, secondsOf } from "../ownership/proof.js";
import { type Bookkeeping, isWrittenByHost, takeBookkeeping } from "./bookkeeping.js";

const NONE: readonly never[] = Object.freeze([]);

interface Parsed {
  entry: Entry;
  object: KubeObject;
  hidden?: Bookkeeping;
}

// One change is shown to many query results, each of which looks at the object before and after it.
let [parsedLast, parsedBefore]: (Parsed | undefined)[] = [];

/** The result is shared with other callers: do not change it. */
export function parseEntry(entry: Entry, text: string): Parsed {
  if (parsedLast?.entry === entry) return parsedLast;
  if (parsedBefore?.entry === entry) return parsedBefore;
  parsedBefore = parsedLast;
  return (parsedLast = { entry, object: parseJson(text) as KubeObject });
}

/** One version of one object, as the cache holds it: text, and the little that is needed without parsing it. */
export class CachedObject implements Entry, MarkedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation: number | undefined;
  /** In seconds since the epoch. */
  readonly createdAt: number;
  readonly terminating: boolean;
  readonly labels: Record<string, string> | undefined;
  readonly finalizers: readonly string[];
  readonly writtenByHost: boolean;
  readonly releasedBy: string | undefined;
  /** Every ownership mark that it has. */
  readonly marks: readonly Mark[];
  /** Those of its marks that are proof. */
  readonly owners: readonly Mark[];
  /** `text`; or for a child, whose text is seldom asked for, all that the server sent. */
  private json: string;
  private isAsSent: boolean;
  /** What `text` leaves out. Of managedFields, it has those of objects that the host has written to. */
  private hidden: string | undefined;
  /** The names of its field managers, a line each, where `hidden` does not have them. */
  private readonly managerNames: string | undefined;
  /** Kept for children alone, whose references are looked at in every reconcile. */
  private readonly childReferences: readonly OwnerReference[] | undefined;

  /** Takes the object apart. `sent` is the JSON that it was parsed from. */
  constructor(object: KubeObject, sent?: string) {
    const { metadata } = object;
    this.writtenByHost = isWrittenByHost(metadata);
    const hidden = takeBookkeeping(metadata);
    const { annotations, managedFields = [] } = hidden;
    this.marks = annotations ? Object.entries(annotations).flatMap(([key, text]) => parseMark(key, text) ?? []) : NONE;
    const owners = this.marks.filter((mark) => isProof(mark, metadata, managedFields));
    this.owners = owners.length === this.marks.length ? this.marks : owners;
    this.releasedBy = this.marks.length === 0 ? annotations?.[RELEASED] : undefined;
    const worthKeeping = this.writtenByHost || managedFields.length === 0;
    this.managerNames = worthKeeping ? undefined : managedFields.map(({ manager }) => manager).join("\n");
    this.apiVersion = object.apiVersion;
    this.kind = object.kind;
    this.namespace = metadata.namespace ?? "";
    this.name = metadata.name;
    this.uid = metadata.uid ?? "";
    this.resourceVersion = metadata.resourceVersion ?? "";
    this.generation = metadata.generation;
    this.createdAt = secondsOf(metadata.creationTimestamp) ?? 0;
    this.terminating = metadata.deletionTimestamp !== undefined;
    this.labels = metadata.labels;
    this.finalizers = metadata.finalizers ?? NONE;
    this.childReferences = this.marks.length > 0 ? (metadata.ownerReferences ?? NONE) : undefined;
    this.isAsSent = sent !== undefined && this.marks.length > 0;
    this.json = this.isAsSent ? sent! : compactJson(object);
    this.hidden = worthKeeping && !this.isAsSent ? compactJson(hidden) : undefined;
  }

  /** The object as plugins see it: no managedFields, no marks. */
  get text(): string {
    if (this.isAsSent) {
      const { object, hidden } = this.parsed;
      [this.json, this.hidden, this.isAsSent] = [compactJson(object), compactJson(hidden), false];
    }
    return this.json;
  }

  /** About the length of its JSON. */
  get size(): number {
    return this.json.length;
  }

  /** Shared with other callers: do not change it. */
  get object(): KubeObject {
    return this.parsed.object;
  }

  private get parsed(): Parsed {
    const parsed = parseEntry(this, this.json);
    if (!this.isAsSent || parsed.hidden) return parsed;
    const { metadata } = parsed.object;
    parsed.hidden = takeBookkeeping(metadata);
    for (const key in parsed.hidden) if (metadata[key] === undefined) delete metadata[key];
    // The items in a list of a built-in kind lack their type.
    if (!parsed.object.kind)
      parsed.object = { kind: this.kind, apiVersion: this.apiVersion, ...(parsed.object as object) } as KubeObject;
    return parsed;
  }

  get references(): readonly OwnerReference[] {
    return this.childReferences ?? this.object.metadata.ownerReferences ?? NONE;
  }

  /** Undefined for an object that the host has never written to. */
  get managedFields(): ManagedFieldsEntry[] | undefined {
    return this.bookkeeping().managedFields;
  }

  get managers(): string[] {
    return this.managerNames?.split("\n") ?? this.managedFields!.map(({ manager = "" }) => manager);
  }

  bookkeeping(): Bookkeeping {
    if (this.isAsSent) return this.parsed.hidden!;
    return this.hidden ? (JSON.parse(this.hidden) as Bookkeeping) : {};
  }

  ownedBy(id: string): Mark | undefined {
    return this.owners.find((mark) => mark.id === id);
  }
}

export const IDENTITY_PATHS = [".apiVersion", ".kind", ".metadata.name", ".metadata.namespace", ".metadata.uid"];

/** Gives an object's JSON, cut down to its identity and `select`. Without `select`, all of it. */
export function projection(select: string[] | undefined): (object: CachedObject) => string {
  if (!select) return ({ text }) => text;
  const paths = [...IDENTITY_PATHS, ...select].map((path) => parsePath(path));
  return ({ object }) => stringifyJson(project(object, paths));
}
