// Lists and watches.
import { messageOf } from "../../base/errors.js";
import { stringifyJson, type JsonObject } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import { conform } from "../../kube/schema.js";
import { matchesFields, matchesLabels, parseFieldSelector, parseLabelSelector } from "../../kube/selectors.js";
import type { ApiResponse, WatchListener } from "../../kube/transport.js";
import { collectionOf, type Kind } from "../../kube/kinds.js";
import { StatusError } from "./status-errors.js";
import type { Route } from "./routes.js";
import { atRevision, inVersion, type Change, type Storage } from "./storage.js";

type Filter = (object: KubeObject | undefined) => boolean;

function filterOf({ namespace, query }: Route): Filter {
  try {
    const labels = parseLabelSelector(query.get("labelSelector") ?? "");
    const fields = parseFieldSelector(query.get("fieldSelector") ?? "");
    return (object) =>
      object !== undefined &&
      (!namespace || object.metadata.namespace === namespace) &&
      matchesLabels(labels, object.metadata.labels) &&
      matchesFields(fields, object);
  } catch (error) {
    throw new StatusError(400, messageOf(error));
  }
}

export class Reads {
  /** What is left of each paged list, by its continue token. */
  private readonly remainders = new Map<string, { items: KubeObject[]; revision: number }>();
  private readonly watches = new Set<{ collection: string; end(): void }>();
  private pages = 0;

  constructor(private readonly storage: Storage) {}

  list(kind: Kind, route: Route): JsonObject {
    const token = route.query.get("continue");
    const found = token
      ? this.remainders.get(token)
      : { items: this.storage.list(kind).filter(filterOf(route)), revision: this.storage.revision };
    if (!found)
      throw new StatusError(410, "The provided continue parameter is too old to display a consistent list result");
    const { items, revision } = found;
    const limit = Number(route.query.get("limit")) || items.length;
    const next = items.length > limit ? `page-${++this.pages}` : undefined;
    if (next) this.remainders.set(next, { items: items.slice(limit), revision });
    const untyped = (item: KubeObject): JsonObject => ({ ...item, apiVersion: undefined, kind: undefined });
    return {
      apiVersion: kind.apiVersion,
      kind: `${kind.kind}List`,
      metadata: { resourceVersion: String(revision), continue: next },
      // The schema may have changed since an object was stored.
      items: items.slice(0, limit).map((item) => (kind.schema ? conform(item, kind.schema).value : untyped(item))),
    };
  }

  watch(kind: Kind, route: Route, listener: WatchListener, signal?: AbortSignal): Promise<ApiResponse> {
    const matches = filterOf(route);
    const collection = collectionOf(kind);
    // Never from inside a write: a listener may answer with a write of its own.
    const emit = (type: string, object: JsonObject): void =>
      queueMicrotask(() => signal?.aborted || listener.line(stringifyJson({ type, object })));
    const report = ({ before, after, revision, ...change }: Change): void => {
      if (change.collection !== collection) return;
      if (matches(after)) emit(matches(before) ? "MODIFIED" : "ADDED", inVersion(after!, kind));
      else if (matches(before)) emit("DELETED", atRevision(inVersion(before!, kind), revision));
    };

    return new Promise((resolve, reject) => {
      const unsubscribe = this.storage.subscribe(report);
      const stop = (settle: () => void): void => {
        unsubscribe();
        this.watches.delete(watch);
        signal?.removeEventListener("abort", abort);
        queueMicrotask(settle);
      };
      const abort = (): void => stop(() => reject(signal!.reason));
      const watch = { collection, end: () => stop(() => resolve({ status: 200, body: "" })) };
      this.watches.add(watch);
      signal?.addEventListener("abort", abort);
      listener.opened();

      const from = Number(route.query.get("resourceVersion"));
      const streamsList = route.query.get("sendInitialEvents") === "true";
      if (!from || streamsList) {
        for (const object of this.storage.list(kind).filter(matches)) emit("ADDED", object);
        if (streamsList) emit("BOOKMARK", this.endOfList(kind));
      } else if (from >= this.storage.oldestRevision) {
        this.storage.changesSince(from).forEach(report);
      } else {
        emit(
          "ERROR",
          new StatusError(410, `too old resource version: ${from} (${this.storage.oldestRevision})`).status,
        );
        watch.end();
      }
    });
  }

  private endOfList({ apiVersion, kind }: Kind): JsonObject {
    const annotations = { "k8s.io/initial-events-end": "true" };
    return { apiVersion, kind, metadata: { resourceVersion: String(this.storage.revision), annotations } };
  }

  get openWatches(): number {
    return this.watches.size;
  }

  endWatches(collection?: string): void {
    for (const watch of this.watches) if (!collection || watch.collection === collection) watch.end();
  }

  expirePages(): void {
    this.remainders.clear();
  }
}
