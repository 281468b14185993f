import { LRUCache } from "lru-cache";
import { jsonEqual, type JsonObject, parseJson, stringifyJson } from "../../base/json.js";
import type { Schema } from "../../kube/kinds.js";
import type { KubeObject, Resource } from "../../kube/objects.js";
import { conform } from "../../kube/schema.js";
import { parseLabelSelector } from "../../kube/selectors.js";
import type { Entry } from "../../store/informer.js";
import { CachedObject, projection } from "../cache/cached-object.js";
import type { Dependencies } from "../cache/dependencies.js";
import type { CacheEntry } from "../cache/partial-object.js";
import type { NotSynced, TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { KeyQuery, ObjectQuery, ObjectRef, ObjectsReply, OutcomesReply, Query } from "../model/abi.js";
import { PluginError } from "../model/errors.js";
import { formatObjectsReply, formatReply } from "../model/format.js";
import type { ReadTrace } from "../model/observer.js";
import { parseQuery, PLAN_LIMITS } from "../model/parse.js";
import { HOME, type KeySource, type Random, type Scope } from "../model/plugin.js";
import { coversKind, describe, identityOf, isSecret, overlaps, sameKind } from "../model/scopes.js";
import type { Redactor } from "../report/redactor.js";
import type { Misses } from "./misses.js";
import type { NewKeys } from "./new-keys.js";
import { byNamespaceAndName, conditionsOf, meets, type OwnerFilter, QueryResult } from "./query-result.js";

/** All that a call needs in order to read. */
export interface ReadContext {
  plugin: PluginContext;
  /** Is subscribed to every answer. */
  dependencies: Dependencies;
  /** Is told of every secret value that the call meets. */
  redactor: Redactor;
  /** The id of the call's object as an owner of children on this cluster. */
  ownerIdOn(cluster: string): string;
  outcomes: OutcomesReply | undefined;
  /** Gives one run's source of random bytes, in place of the engine's. */
  random?(): Random;
  /** Likewise for new keys. */
  keys?: KeySource;
  /** The call's object is being deleted. */
  terminating?: boolean;
  /** The API server waits for such a call, so it goes ahead of reconciles. */
  hook?: "admission" | "conversion";
  /** Whether nobody waits for the result any more. The call is then cancelled, unless it has begun. */
  abandoned?(): boolean;
}

/** A list that a call made, other than of its own children, as it was then. */
export interface Listed {
  result: QueryResult;
  version: number;
  entries: CacheEntry[];
}

const NO_OUTCOMES: OutcomesReply = { generation: null, items: null };

// Each way to filter or cut down an object adds to the cost of every later change to it.
const MOST_FORMS = 256;

// Most calls of a plugin ask the same few questions.
const parsedQueries = new LRUCache<string, Query>({
  max: 256,
  maxEntrySize: 1_024,
  sizeCalculation: (_query, text) => text.length,
  memoMethod: (text) => parseQuery(text),
});

/** The paths and the label keys that a query looks at. */
function formOf({ where = {}, select, labelSelector }: ObjectQuery): string {
  const labels = labelSelector === undefined ? [] : parseLabelSelector(labelSelector);
  return JSON.stringify([Object.keys(where), select, labels.map(({ key }) => key)]);
}

/**
 * Answers one call's queries from the caches.
 *
 * It guarantees that a query stays within the manifest and the account's permissions, that the reader is subscribed to
 * each answer, and that a cache which has not synced stops the call rather than giving an empty list.
 *
 * A call that misses in a loop of reads is run on with placeholders, only to learn what else it will miss. `stoppedBy`
 * is set all the same, so nothing that comes of that run counts.
 */
export class QueryHandler {
  readonly reads: ReadTrace[] = [];
  readonly lists: Listed[] = [];
  /** Why the call was stopped, if it was. */
  stoppedBy: PluginError | NotSynced | undefined;
  /** An answer was missing, and no event will say when it has come. */
  needsRetry = false;
  /** What each optional read that was answered with an error had asked for. */
  readonly failedReads: string[] = [];
  /** A read found nothing, other than one of the owner's own children. */
  hasEmptyReads = false;
  private outcomesRead: string | undefined;
  private random: Random | undefined;
  private keysGiven = 0;
  private attempts: Map<string, number> | undefined;
  private readonly given: { query: ObjectQuery; entries: CacheEntry[] }[] = [];
  /** By the kind and the name that were asked for. */
  private forms: Map<string, Set<string>> | undefined;
  private shownByIdentity: Map<string, Entry> | undefined;

  constructor(
    private readonly context: ReadContext,
    private readonly misses: Misses,
    private readonly keys: NewKeys,
  ) {}

  read(text: string): string | undefined {
    try {
      const query = parsedQueries.memo(text);
      if (this.stoppedBy && !("kind" in query)) return undefined;
      const { reply, sensitive } = this.answer(query, text);
      if (typeof reply !== "string") {
        this.stoppedBy ??= reply;
        return "kind" in query ? this.placeholderFor(query, reply) : undefined;
      }
      if (!this.stoppedBy) this.reads.push({ query: text, reply, sensitive });
      return reply;
    } catch (error) {
      if (!(error instanceof PluginError)) throw error;
      return void (this.stoppedBy ??= error);
    }
  }

  /** The version of this object that a query gave, if any did. */
  shown(ref: ObjectRef): Entry | undefined {
    return this.byIdentity.get(identityOf(ref));
  }

  /** Every object that a query gave, as the first one showed it. */
  get byIdentity(): Map<string, Entry> {
    return (this.shownByIdentity ??= new Map(
      this.given
        .toReversed()
        .flatMap(({ query, entries }) =>
          entries.map((cached) => [identityOf({ ...query, namespace: cached.namespace, name: cached.name }), cached]),
        ),
    ));
  }

  /** Every object that a query gave. */
  get entries(): Entry[] {
    return this.given.flatMap(({ entries }) => entries);
  }

  get hasReadOutcomes(): boolean {
    return this.outcomesRead !== undefined;
  }

  /** Whether the call read outcomes other than these. */
  readOtherOutcomes(outcomes: OutcomesReply): boolean {
    return this.outcomesRead !== undefined && this.outcomesRead !== formatReply(outcomes);
  }

  private placeholderFor(query: ObjectQuery, { reason }: NotSynced): string | undefined {
    const inLoop = !reason && this.misses.any && this.given.some((earlier) => sameKind(earlier.query, query));
    const resource = inLoop ? this.resourceOf(query) : undefined;
    return resource && formatObjectsReply([], resource);
  }

  private countForm(query: ObjectQuery): void {
    const { kind, namespace = "", name } = query;
    const key = name === undefined ? kind : `${kind} ${namespace}/${name}`;
    const forms = (this.forms ??= new Map<string, Set<string>>()).get(key) ?? new Set();
    this.forms.set(key, forms.add(formOf(query)));
    if (forms.size <= MOST_FORMS) return;
    const what = "different sets of paths and label keys";
    throw new PluginError("plan", `it read ${describe(query)} with more ${what} than the limit of ${MOST_FORMS}`);
  }

  private checkAccess(resource: Resource, scope: Scope, query: ObjectQuery): NotSynced | undefined {
    const { plugin, dependencies } = this.context;
    const { cluster, name = scope.name } = query;
    const read = { cluster, namespace: query.namespace || scope.namespace, name };
    return plugin.checkRead(resource, read, dependencies, (answered) => this.misses.addReview(answered));
  }

  /** Why the result cannot be given yet, if so. */
  private checkContent(informer: TrackedInformer, { missing }: QueryResult, query: ObjectQuery): NotSynced | undefined {
    if (missing.length === 0) return undefined;
    const failure = this.misses.failureOf(informer);
    if (failure) this.needsRetry = true;
    else this.misses.addContent(informer, missing);
    return failure ?? { message: `loading ${describe(query)}` };
  }

  private answer(query: Query, text: string): { reply: string | NotSynced; sensitive: boolean } {
    const { plugin, redactor, hook, outcomes = NO_OUTCOMES } = this.context;
    if (hook === "conversion") throw new PluginError("scope", "a conversion may read nothing");
    if ("outcomes" in query) {
      const sensitive = outcomes.requests !== undefined && plugin.endpoints.anySensitive;
      return { reply: (this.outcomesRead ??= formatReply(outcomes)), sensitive };
    }
    if ("http" in query) {
      const read = plugin.endpoints.read(query, text, this.context);
      this.needsRetry ||= read.needsRetry;
      // A query string may differ at each call.
      this.noteAttempt(`${query.http.endpoint} ${query.http.path.split("?")[0]}`, read.failed);
      this.hasEmptyReads ||= read.status! >= 400;
      return read;
    }
    if ("function" in query) return { reply: this.newKey(query), sensitive: true };
    if ("random" in query) {
      const bytes = Buffer.from((this.random ??= this.context.random?.() ?? plugin.engine.random)(query.random));
      const encodings = ["base64", "base64url", "hex"] as const;
      redactor.addValues(encodings.map((encoding) => bytes.toString(encoding)));
      return { reply: formatReply({ base64: bytes.toString("base64") }), sensitive: true };
    }
    const schema = plugin.comingSchemaOf?.(query);
    const reply = schema ? this.objectsUnder(schema, query, text) : this.objects(query, text);
    if (query.optional) {
      const failed = typeof reply !== "string" && reply.reason && reply.reason !== "NotServed";
      this.noteAttempt(identityOf({ ...query, name: "" }), failed);
    }
    if (typeof reply === "string") {
      const isEmpty = reply.startsWith('{"items":[]');
      this.hasEmptyReads ||= isEmpty && !query.owned;
      const sensitive = isSecret(query) && !isEmpty;
      if (sensitive) redactor.addSecrets(() => (parseJson(reply) as Pick<ObjectsReply, "items">).items);
      return { reply, sensitive };
    }
    if (!reply.reason || !query.optional) return { reply, sensitive: false };
    const served = reply.reason !== "NotServed";
    this.hasEmptyReads ||= !served;
    return { reply: formatReply({ items: [], served, error: served ? reply.message : undefined }), sensitive: false };
  }

  /** The count tells two reads apart that differ only in what `subject` leaves out. */
  private noteAttempt(subject: string, failed: boolean | undefined): void {
    const count = ((this.attempts ??= new Map()).get(subject) ?? 0) + 1;
    this.attempts.set(subject, count);
    if (failed) this.failedReads.push(`${subject} ${count}`);
  }

  private newKey({ function: { algorithm } }: KeyQuery): string | NotSynced {
    const { plugin, redactor } = this.context;
    const position = this.keysGiven++;
    if (position >= PLAN_LIMITS.newKeys)
      return formatReply({ error: `the call has asked for too many keys: the limit is ${PLAN_LIMITS.newKeys}` });
    const value = this.keys.get({ algorithm, position, plugin: plugin.name, signal: plugin.stopping.signal });
    if (!value) return { message: "generating a key" };
    redactor.addValues(value.privateKey);
    return formatReply({ value });
  }

  /** The scopes that could hold an answer. Of `owns`, a plugin sees only its own children. */
  private scopesFor(query: ObjectQuery, resource: Resource | undefined): { scope: Scope; filter?: OwnerFilter }[] {
    const { definition } = this.context.plugin;
    const fits = (scope: Scope): boolean =>
      coversKind(scope, query) && overlaps(scope, query) && !(scope.namespace && resource?.namespaced === false);
    const reads = query.owned ? [] : definition.reads.filter(fits);
    const owns = definition.owns.filter((scope) => fits(scope) && !reads.some((other) => jsonEqual(other, scope)));
    if (reads.length + owns.length === 0) {
      const list = query.owned ? "owns" : "reads";
      throw new PluginError("scope", `it read ${describe(query)}, which is outside \`${list}\` in its manifest`);
    }
    const filter = (): OwnerFilter =>
      query.owned ? { owner: this.context.ownerIdOn(query.cluster ?? HOME) } : { plugin: definition.name };
    return [...reads.map((scope) => ({ scope })), ...owns.map((scope) => ({ scope, filter: filter() }))];
  }

  private resourceOf(query: ObjectQuery): Resource | undefined {
    const { definition, engine } = this.context.plugin;
    const covers = (scope: Scope): boolean => coversKind(scope, query);
    // The host may have no connection to a cluster that no scope names.
    if (!definition.reads.some(covers) && !definition.owns.some(covers)) return undefined;
    const lookup = engine.cluster(query.cluster).api.discovery.lookup(query.apiVersion, query.kind);
    return lookup.state === "served" ? lookup.resource : undefined;
  }

  /** The server would prune and default each object before `where` and `select` saw it. */
  private objectsUnder(
    schema: Schema,
    { where = {}, select, ...query }: ObjectQuery,
    text: string,
  ): string | NotSynced {
    const whole = this.objects(query, `whole ${text}`);
    if (typeof whole !== "string") return whole;
    const reply = parseJson(whole) as { items: JsonObject[] };
    const conditions = conditionsOf(where);
    const items = reply.items.map((it) => new CachedObject(conform(it, schema).value as KubeObject));
    const texts = items.filter((it) => meets(it, conditions)).map(projection(select));
    return stringifyJson({ ...reply, items: texts.map((it) => parseJson(it)) });
  }

  private objects(asked: ObjectQuery, text: string): string | NotSynced {
    const { plugin, dependencies } = this.context;
    this.countForm(asked);
    const resource = this.resourceOf(asked);
    const query = resource?.namespaced === false && asked.namespace ? { ...asked, namespace: undefined } : asked;

    const results: QueryResult[] = [];
    let notSynced: NotSynced | undefined;
    for (const { scope, filter } of this.scopesFor(query, resource)) {
      const denied = resource && this.checkAccess(resource, scope, query);
      notSynced ??= denied;
      if (denied) continue;
      const informer = plugin.informers.informerFor(scope, query);
      if (informer.ready) {
        const key = filter ? `${Object.values(filter)[0]} ${text}` : text;
        const result = informer.track(dependencies, key, () => new QueryResult(informer, query, text, filter));
        const unloaded = this.checkContent(informer, result, query);
        notSynced ??= unloaded;
        results.push(result);
      } else informer.trackState(dependencies);
      if (!informer.ready || !resource) notSynced ??= informer.whyNotSynced(describe(query));
      // Discovery can fail for a while under a watch that goes on working.
      if (informer.ready && !resource) this.needsRetry = true;
    }
    if (notSynced) return notSynced;
    if (query.name === undefined && !query.owned)
      for (const result of results) this.lists.push({ result, version: result.version, entries: result.entries });
    const found = results.length === 1 ? undefined : merged(results);
    this.given.push({ query, entries: found?.map(({ entry }) => entry) ?? results[0]!.entries });
    const texts = found?.map(({ text }) => text);
    return texts ? formatObjectsReply(texts, resource!) : results[0]!.reply(resource!, dependencies.reader);
  }
}

function merged(results: QueryResult[]): { entry: CacheEntry; text: string }[] {
  const found = results.flatMap(({ entries, texts }) =>
    entries.map((entry, index) => ({ entry, text: texts[index]! })),
  );
  found.sort((left, right) => byNamespaceAndName(left.entry, right.entry));
  return found.filter(({ entry }, index) => index === 0 || byNamespaceAndName(found[index - 1]!.entry, entry) !== 0);
}
