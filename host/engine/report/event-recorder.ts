import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/log.js";
import type { Cluster } from "../../kube/cluster.js";
import { ApiError } from "../../kube/errors.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedEvent } from "../model/abi.js";
import { digest } from "../ownership/marks.js";

const EVENTS = { apiVersion: "events.k8s.io/v1", plural: "events" };
const NOTE_BYTES = 1_024;
// Each object's token bucket, as in client-go.
const BURST = 25;
const REFILL_MS = 5 * 60_000;
const REMEMBERED_OBJECTS = 4_096;
const MOST_PENDING = 1_000;

export interface EventRequest {
  about: Pick<CachedObject, "apiVersion" | "kind" | "namespace" | "name" | "uid">;
  event: Required<PlannedEvent>;
  plugin: string;
  impersonate?: string;
  beforeSend(): void;
}

interface History {
  tokens: number;
  at: number;
  series: Map<string, { name: string; count: number; sent: Promise<void> }>;
}

function truncate(text: string, bytes: number): string {
  const encoded = Buffer.from(text);
  if (encoded.length <= bytes) return encoded.toString();
  return `${encoded.toString("utf8", 0, bytes - 3).replace(/\uFFFD+$/, "")}...`;
}

/** Sends Events: repeats join a series, floods are cut off, and no failure reaches the caller. */
export class EventRecorder {
  private readonly histories = new LRUCache<string, History>({ maxSize: REMEMBERED_OBJECTS, sizeCalculation: () => 1 });
  private readonly instance = truncate(hostname(), 128);
  private readonly warnedOf = new Set<string>();
  private pending = 0;

  constructor(
    private readonly api: Cluster,
    private readonly log: Logger,
  ) {}

  get busy(): boolean {
    return this.pending > 0;
  }

  record(request: EventRequest): void {
    const history = this.historyOf(`${request.plugin} ${request.about.uid}`);
    if (history.tokens < 1 || this.pending >= MOST_PENDING) return;
    history.tokens--;
    const { type, reason, message } = request.event;
    const key = digest(`${type} ${reason} ${truncate(message, NOTE_BYTES)}`);
    const series = history.series.get(key) ?? { name: eventName(request.about), count: 0, sent: Promise.resolve() };
    history.series.set(key, series);
    if (history.series.size > BURST) history.series.delete(history.series.keys().next().value!);
    const count = ++series.count;
    this.pending++;
    series.sent = series.sent
      .then(() => this.send(request, series.name, count))
      .catch((error: unknown) => this.logFailure(request.plugin, error))
      .finally(() => this.pending--);
  }

  private historyOf(key: string): History {
    const now = this.api.clock.monotonic();
    const history = this.histories.get(key) ?? { tokens: BURST, at: now, series: new Map() };
    history.tokens = Math.min(BURST, history.tokens + (now - history.at) / REFILL_MS);
    history.at = now;
    this.histories.set(key, history);
    return history;
  }

  private async send(
    { about, event, plugin, impersonate, beforeSend }: EventRequest,
    name: string,
    count: number,
  ): Promise<void> {
    const namespace = about.namespace || "default";
    const common = { resource: EVENTS, namespace, impersonate, beforeSend, flow: "/events" };
    // The server wants exactly six fractional digits.
    const now = new Date(this.api.clock.now()).toISOString().replace("Z", "000Z");
    const series = count > 1 ? { count, lastObservedTime: now } : undefined;
    if (series) {
      try {
        const patch = { method: "PATCH", patchType: "merge", name, body: { series } } as const;
        return void (await this.api.request({ ...common, ...patch }));
      } catch (error) {
        // Events expire.
        if (!(error instanceof ApiError) || error.code !== 404) throw error;
      }
    }
    const { apiVersion, kind, uid } = about;
    const body = {
      apiVersion: EVENTS.apiVersion,
      kind: "Event",
      metadata: { name, namespace },
      regarding: { apiVersion, kind, namespace: about.namespace || undefined, name: about.name, uid },
      type: event.type,
      reason: event.reason,
      note: truncate(event.message, NOTE_BYTES),
      action: "Reconcile",
      eventTime: now,
      series,
      reportingController: `reconcilium.dev/${plugin}`,
      reportingInstance: this.instance,
    };
    await this.api.request({ ...common, method: "POST", body });
  }

  private logFailure(plugin: string, error: unknown): void {
    if (!(error instanceof ApiError)) return;
    const level = this.warnedOf.has(plugin) ? "debug" : "warn";
    this.warnedOf.add(plugin);
    this.log[level]("could not record an Event", { plugin, cause: messageOf(error) });
  }
}

/** An object's own name may be invalid as an Event's, like `system:admin`. */
function eventName({ name }: { name: string }): string {
  const stem = name
    .toLowerCase()
    .slice(0, 200)
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return `${stem || "object"}.${randomBytes(8).toString("hex")}`;
}
