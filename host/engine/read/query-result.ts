import { LRUCache } from "lru-cache";
import { type Json, jsonEqual, type JsonObject, stringifyJson } from "../../base/json.js";
import { isKubeObject, type KubeObject, objectKey, type Resource } from "../../kube/objects.js";
import { parsePath, type Path, valuesAt } from "../../kube/paths.js";
import { matchesLabels, parseLabelSelector, type Requirement } from "../../kube/selectors.js";
import type { Index } from "../../store/informer.js";
import type { Reader } from "../cache/dependencies.js";
import { FieldPaths } from "../cache/field-paths.js";
import * as indexers from "../cache/indexers.js";
import {
  bothNeeds,
  type CacheEntry,
  holds,
  type Need,
  type ObjectView,
  PartialObject,
} from "../cache/partial-object.js";
import type { CacheChange, IndexKeys, Predicate, TrackedInformer } from "../cache/tracked-informer.js";
import type { Change } from "../diff/change-set.js";
import type { ObjectQuery } from "../model/abi.js";
import { formatObjectsReply } from "../model/format.js";
import { sameKind } from "../model/scopes.js";

// What a list takes for each of its entries.
const ENTRY_CHARACTERS = 8;
// Tracking a smaller result for eviction would take about as much.
const SMALL_RESULT = 256;

// A plugin can ask for one large list in thousands of ways. Results are kept only to save work, so the oldest can go.
const MOST_KEPT_CHARACTERS = 64 * 2 ** 20;
const kept = new LRUCache<QueryResult, number>({
  maxSize: MOST_KEPT_CHARACTERS,
  sizeCalculation: (characters) => Math.min(characters, MOST_KEPT_CHARACTERS),
  dispose: (_characters, result, reason) => reason === "evict" && result.evict(),
});

/** Keeps only the children of one owner, or of any object of one plugin. */
export type OwnerFilter = { owner: string } | { plugin: string };

export function byNamespaceAndName(left: CacheEntry, right: CacheEntry): number {
  if (left.namespace !== right.namespace) return left.namespace < right.namespace ? -1 : 1;
  return left.name < right.name ? -1 : Number(left.name > right.name);
}

export const conditionsOf = (where: JsonObject): [Path, unknown][] =>
  Object.entries(where).map(([path, value]) => [parsePath(path), value]);

export const meets = (view: Pick<ObjectView, "object">, conditions: [Path, unknown][]): boolean =>
  conditions.every(([path, wanted]) => valuesAt(view.object, path).some((it) => jsonEqual(it, wanted)));

/** The answer to one query from one informer, kept until a change alters it. */
export class QueryResult implements Predicate {
  readonly cause: Predicate["cause"];
  readonly indexed: IndexKeys;
  /** It rises whenever the answer changes, or may have. */
  version = 0;
  private readonly requirements: Requirement[];
  private readonly conditions: [Path, unknown][];
  /** Undefined where the query gives whole objects. */
  private readonly selected: FieldPaths | undefined;
  /** The fields that `conditions` look at. */
  private readonly tested: FieldPaths | undefined;
  private readonly index: Index<CacheEntry> | undefined;
  // One change to a long list should not project all the rest again.
  private projected: WeakMap<CacheEntry, string> | undefined;
  private keptEntries: CacheEntry[] | undefined;
  private keptReply: string | undefined;
  /** False once a second one has asked. */
  private onlyReader: Reader | false | undefined;

  /** `query` has no namespace if the kind is cluster-scoped. */
  constructor(
    private readonly informer: TrackedInformer,
    readonly query: ObjectQuery,
    queryText: string,
    private readonly filter?: OwnerFilter,
  ) {
    this.cause = { type: "read", query: queryText };
    this.requirements = query.labelSelector === undefined ? [] : parseLabelSelector(query.labelSelector);
    this.conditions = conditionsOf(query.where ?? {});
    this.selected = query.select && FieldPaths.of(query.select);
    this.tested = query.where && FieldPaths.of(Object.keys(query.where));
    this.indexed = this.narrowestIndex();
    const { indexer } = this.indexed;
    const direct = indexer === indexers.BY_KEY || indexer === indexers.EVERYTHING;
    this.index = direct ? undefined : informer.entryIndex(indexer);
  }

  /** The objects of which the cache holds too little for an answer. */
  get missing(): PartialObject[] {
    if (this.keptEntries) return [];
    return this.candidates().filter((entry): entry is PartialObject => this.lacks(entry));
  }

  /** Sorted by namespace and name. Ask only when none is `missing`. */
  get entries(): CacheEntry[] {
    return (this.keptEntries ??= this.candidates()
      .filter((cached) => this.matches(cached))
      .sort(byNamespaceAndName));
  }

  /** The JSON of `entries`. */
  get texts(): string[] {
    const texts = this.entries.map((cached) => this.textOf(cached));
    this.noteKept(this.projected ? texts.reduce((sum, { length }) => sum + length, 0) : 0);
    return texts;
  }

  reply(resource: Resource, reader: Reader): string {
    if (this.keptReply) return this.keptReply;
    const reply = formatObjectsReply(this.texts, resource);
    // A reply is a second copy of its objects: worth keeping only where several readers ask for it.
    this.onlyReader = (this.onlyReader ?? reader) === reader && reader;
    if (this.onlyReader) return reply;
    this.noteKept(reply.length * (this.projected ? 2 : 1));
    return (this.keptReply = reply);
  }

  needs(object: ObjectView): Need {
    if (!this.matchesMetadata(object)) return undefined;
    const ruledOut = holds(object, this.tested) && !meets(object, this.conditions);
    return ruledOut ? this.tested : bothNeeds(this.selected ?? "whole", this.tested);
  }

  affectedBy({ before, after }: CacheChange<CacheEntry>): boolean {
    const seen = (cached?: CacheEntry): string | undefined =>
      cached && this.matches(cached) ? this.textOf(cached) : undefined;
    const affected = this.lacks(before) || this.lacks(after) || seen(before) !== seen(after);
    // Even a change that nobody sees must let the old entry go.
    if (affected) this.reset();
    this.keptEntries = undefined;
    return affected;
  }

  /** Whether a write could change the answer that was `entries`. It errs towards yes: the server adds to what is sent. */
  mayBeChangedBy({ ref, write }: Change, entries: CacheEntry[]): boolean {
    if (!sameKind(ref, this.query)) return false;
    const { namespace, where, select } = this.query;
    const name = where?.[".metadata.name"] ?? ref.name;
    if (name !== ref.name || (namespace && namespace !== ref.namespace)) return false;
    const hasStatus = ([first]: Path): boolean => first?.type !== "key" || first.key === "status";
    const isTested = write?.subresource !== "status" || this.conditions.some(([path]) => hasStatus(path));
    if (entries.some((it) => it.name === ref.name && it.namespace === (ref.namespace ?? "")))
      return isTested || !select || select.some((path) => hasStatus(parsePath(path)));
    const body = write?.body as Json | undefined;
    return isTested && !(isKubeObject(body) && this.rulesOut(body));
  }

  reset(): void {
    this.version++;
    this.keptEntries = this.keptReply = undefined;
  }

  evict(): void {
    this.reset();
    this.projected = undefined;
  }

  close(): void {
    kept.delete(this);
    this.index?.release();
  }

  /** Whether what is sent keeps its object out of the answer, whatever else that has. */
  private rulesOut(body: KubeObject): boolean {
    const { labels = {} } = body.metadata;
    const differs = ([path, wanted]: [Path, unknown]): boolean =>
      !path.some((step) => step.type !== "key") && valuesAt(body, path).some((it) => !jsonEqual(it, wanted));
    return (
      this.requirements.some((it) => it.key in labels && !matchesLabels([it], labels)) || this.conditions.some(differs)
    );
  }

  private lacks(entry: CacheEntry | undefined): boolean {
    return entry instanceof PartialObject && !holds(entry, this.needs(entry));
  }

  private noteKept(textCharacters: number): void {
    const characters = textCharacters + ENTRY_CHARACTERS * this.entries.length;
    if (characters > SMALL_RESULT) kept.set(this, characters);
  }

  private textOf(cached: CacheEntry): string {
    const { selected } = this;
    if (cached instanceof PartialObject) {
      if (!holds(cached, selected ?? "whole")) throw new Error(`the content of "${cached.name}" has not been loaded`);
      if (cached.fields!.equals(selected!)) return cached.projected!;
    } else if (!selected) return cached.text;
    const text = this.projected?.get(cached) ?? selected!.project(cached.object);
    if (this.query.name === undefined) (this.projected ??= new WeakMap()).set(cached, text);
    return text;
  }

  private matches(cached: CacheEntry): boolean {
    return this.matchesMetadata(cached) && meets(cached, this.conditions);
  }

  private matchesMetadata(cached: ObjectView): boolean {
    const { query, filter } = this;
    // By name a mark is enough, as it is for taking a child back. A plugin that could not see its restored Secret would
    // plan a new password for it.
    const marks = query.name === undefined ? cached.owners : cached.marks;
    return (
      (!query.namespace || cached.namespace === query.namespace) &&
      (query.name === undefined || cached.name === query.name) &&
      (!filter ||
        marks.some(({ id, value }) => ("owner" in filter ? id === filter.owner : value.plugin === filter.plugin))) &&
      matchesLabels(this.requirements, cached.labels)
    );
  }

  private candidates(): CacheEntry[] {
    const { index, informer, query } = this;
    if (index) return this.indexed.keys.flatMap((key) => [...index.get(key)]);
    if (query.name === undefined) return [...informer.entries()];
    const found = informer.entry(query.namespace, query.name);
    return found ? [found] : [];
  }

  private narrowestIndex(): IndexKeys {
    const { name, namespace } = this.query;
    if (name !== undefined) {
      return namespace || !this.informer.resource?.namespaced
        ? { indexer: indexers.BY_KEY, keys: [objectKey(namespace, name)] }
        : { indexer: indexers.BY_NAME, keys: [name] };
    }
    if (this.filter && "owner" in this.filter) return { indexer: indexers.BY_OWNER, keys: [this.filter.owner] };
    const { indexer, keys } = indexByContent(this.query.where, this.requirements);
    if (!namespace) return { indexer, keys };
    return { indexer: indexers.perNamespace(indexer), keys: keys.map((key) => `${namespace}/${key}`) };
  }
}

function indexByContent(where: JsonObject = {}, requirements: Requirement[]): IndexKeys {
  const condition = Object.entries(where).find(([, value]) => indexers.isScalar(value));
  // The index of names is made without parsing any object.
  if (condition?.[0] === ".metadata.name") return { indexer: indexers.BY_NAME, keys: [String(condition[1])] };
  if (condition)
    return { indexer: indexers.byValue(condition[0]), keys: [stringifyJson(condition[1]), indexers.UNKNOWN] };
  const among = requirements.find(({ operator }) => operator === "In");
  if (among) return { indexer: indexers.byLabel(among.key), keys: [...new Set(among.values)] };
  const present = requirements.find(({ operator }) => operator === "Exists");
  return { indexer: present ? indexers.byLabelPresence(present.key) : indexers.EVERYTHING, keys: [""] };
}
