import type { Cluster } from "../kube/cluster.js";
import type { KubeObject } from "../kube/objects.js";
import { matchesFields, matchesLabels, parseFieldSelector, parseLabelSelector } from "../kube/selectors.js";
import { type Entry, Informer, type InformerOptions, type Selection } from "./informer.js";
import { onlyVersionIn } from "./list-watch.js";
import { entryOf, isSameVersion } from "./mirror.js";

interface Shared<T extends Entry> {
  informer: Informer<T>;
  users: number;
  /** Whether an object of this namespace and name could ever be in the selection. */
  couldHold(entry: Entry): boolean;
  matches(object: KubeObject): boolean;
}

/** One shared informer for each selection on one cluster. `Whole` is an entry that no Transform has cut down. */
export class Informers<T extends Entry, Whole extends T = T> {
  /** By kind, then by the rest of the selection. */
  private readonly kinds = new Map<string, Map<string, Shared<T>>>();

  constructor(
    private readonly cluster: Cluster,
    /** May keep or change the object. */
    private readonly decode: (object: KubeObject, text?: string) => Whole,
    private readonly options: InformerOptions = {},
  ) {}

  /** Throws InputError for a malformed selector. */
  acquire(selection: Selection): { informer: Informer<T>; release(): void } {
    const kindKey = `${selection.apiVersion} ${selection.kind}`;
    const key = JSON.stringify([
      selection.namespace || "",
      selection.labelSelector || "",
      selection.fieldSelector || "",
    ]);
    const ofKind = this.kinds.get(kindKey) ?? new Map<string, Shared<T>>();
    const shared = ofKind.get(key) ?? this.start(selection);
    this.kinds.set(kindKey, ofKind.set(key, shared));
    shared.users++;
    let released = false;
    const release = (): void => {
      if (released) return;
      released = true;
      if (--shared.users > 0) return;
      shared.informer.stop();
      if (ofKind.delete(key) && ofKind.size === 0) this.kinds.delete(kindKey);
    };
    return { informer: shared.informer, release };
  }

  /**
   * Takes in the reply to our own write or live read (never a dry run's), ahead of the watches. Late events and lists
   * in flight do not take it back, and its echo is silent.
   */
  wrote(object: KubeObject, text?: string): Whole {
    const seen = entryOf(object);
    const concerned = this.concernedWith(object.apiVersion, object.kind, seen);
    // Before decoding, which may change the object.
    const matches = concerned.map((shared) => shared.matches(object));
    // The echo often arrives before the reply.
    const echoed = concerned
      .map(({ informer }) => informer.get(seen.namespace, seen.name))
      .find((held) => isSameVersion(held, seen) && !held!.isPartial);
    const entry = (echoed as Whole | undefined) ?? this.decode(object, text);
    concerned.forEach(({ informer }, i) => informer.mirror.observeWrite(seen, matches[i] ? entry : undefined));
    return entry;
  }

  /** The entry for a write's reply, if every watch has brought that version already. The reply then needs no parse. */
  echoOf(
    ref: { apiVersion: string; kind: string; namespace?: string; name: string },
    reply: string,
  ): Whole | undefined {
    const { apiVersion, kind, namespace = "", name } = ref;
    const concerned = this.concernedWith(apiVersion, kind, { namespace, name, uid: "", resourceVersion: "" });
    const held = concerned.map(({ informer }) => informer.get(namespace, name));
    const version = held[0] && onlyVersionIn(reply);
    return version && held.every((it) => it?.resourceVersion === version && !it.isPartial)
      ? (held[0] as Whole)
      : undefined;
  }

  /** Like `wrote`, for an object that is known to be gone. */
  deleted(apiVersion: string, kind: string, entry: Entry): void {
    for (const { informer } of this.concernedWith(apiVersion, kind, entry)) informer.mirror.observeDelete(entry);
  }

  *all(): Iterable<Informer<T>> {
    for (const ofKind of this.kinds.values()) for (const { informer } of ofKind.values()) yield informer;
  }

  close(): void {
    for (const informer of this.all()) informer.stop();
    for (const ofKind of this.kinds.values()) ofKind.clear();
    this.kinds.clear();
  }

  private concernedWith(apiVersion: string, kind: string, entry: Entry): Shared<T>[] {
    const concerned: Shared<T>[] = [];
    for (const shared of this.kinds.get(`${apiVersion} ${kind}`)?.values() ?? []) {
      if (shared.couldHold(entry)) concerned.push(shared);
    }
    return concerned;
  }

  private start(selection: Selection): Shared<T> {
    const labels = parseLabelSelector(selection.labelSelector ?? "");
    const fields = parseFieldSelector(selection.fieldSelector ?? "");
    const onlyName = fields.find(({ field, equal }) => equal && field === "metadata.name")?.value;
    return {
      informer: new Informer<T>(this.cluster, selection, this.decode, this.options),
      users: 0,
      couldHold: ({ namespace, name }) =>
        (!namespace || !selection.namespace || namespace === selection.namespace) && name === (onlyName ?? name),
      matches: (object) => matchesLabels(labels, object.metadata.labels) && matchesFields(fields, object),
    };
  }
}
