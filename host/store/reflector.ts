import { type Backoff, backoffMs } from "../base/backoff.js";
import { type Clock, sleep } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import type { Cluster } from "../kube/cluster.js";
import { ApiError, hasCode } from "../kube/errors.js";
import type { KubeObject, Resource } from "../kube/objects.js";
import type { Entry } from "./cache.js";
import { ListWatch, type Selection, versionIn } from "./list-watch.js";
import type { Mirror } from "./mirror.js";

export type InformerState =
  { phase: "loading" } | { phase: "ready" } | { phase: "notServed" | "forbidden" | "failing"; message: string };

type Step =
  /** Ask discovery where the kind lives, if anywhere. */
  | { at: "discover" }
  /** Read every page, then swap the cache. */
  | { at: "list"; source: ListWatch }
  /** Follow changes from the mirror's position. */
  | { at: "watch"; source: ListWatch }
  /** The watch has ended. Before resuming, check that the server has not been restored or swapped. */
  | { at: "verify"; source: ListWatch }
  /** Hold off. A change in discovery cuts short a pause before `discover`. */
  | { at: "pause"; ms: number; then: Step };

/** Whether a list showed other objects than the cache had. */
export type Listed = "same" | "changed";

export interface ReflectorEvents {
  state(state: InformerState): void;
  rewound(): void;
  reached(version: string, listed?: Listed): void;
}

const DISCOVER: Step = { at: "discover" };
// Bookmarks come about once a minute. With the check that follows, a dead watch is replaced within 90 s.
const DEFAULT_SILENCE_MS = 80_000;
const SHORTEST_HEALTHY_WATCH_MS = 1_000;
const RETRY: Backoff = { firstMs: 250, longestMs: 8_000 };
const FAILING_AFTER_MS = 3_000;
const SLOWEST_PAGE_MS = 10_000;
const FORBIDDEN_RETRY_MS = 1_000;
const POLL_MS = 30_000;

/** Keeps a mirror equal to the server, by list and watch. */
export class Reflector<T extends Entry> {
  state: InformerState = { phase: "loading" };
  resource: Resource | undefined;
  heardAt: number;
  private readonly clock: Clock;
  private step: Step = DISCOVER;
  private interrupt = new AbortController();
  private redirect: Step | undefined;
  private stopped = false;
  private failures = 0;
  private failingSince: number | undefined;
  /** Callers of `catchUp`, who wait for a list that began after they asked. */
  private catchingUp: (() => void)[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly selection: Selection,
    private readonly mirror: Mirror<T>,
    private readonly events: ReflectorEvents,
    private readonly silenceMs = DEFAULT_SILENCE_MS,
  ) {
    this.clock = cluster.clock;
    this.heardAt = this.clock.monotonic();
  }

  /** Runs until stopped. Never rejects. */
  async run(): Promise<void> {
    const unsubscribe = this.cluster.discovery.subscribe(() => this.discoveryChanged());
    while (!this.stopped) {
      const step = this.step;
      this.interrupt = new AbortController();
      const next = await this.take(step).catch((error: unknown) =>
        this.redirect || this.stopped ? DISCOVER : this.recover(step, error),
      );
      // Whoever asked to catch up during a list, or just after it, needs another.
      this.step = this.redirect ?? (next.at === "watch" && this.catchingUp.length > 0 ? DISCOVER : next);
      this.redirect = undefined;
    }
    unsubscribe();
  }

  /** In place of `run`. */
  hold(object: KubeObject): void {
    const { apiVersion, kind } = object;
    const [group = "", version = ""] = apiVersion.split("/");
    this.resource = { apiVersion, kind, group, version, plural: "", namespaced: false, hasStatus: false };
    this.mirror.observe("ADDED", object, JSON.stringify(object));
    this.state = { phase: "ready" };
    this.stopped = true;
  }

  stop(): void {
    this.stopped = true;
    this.interrupt.abort();
    this.caughtUp(Infinity);
  }

  /** A watch cannot show that it is up to date, so this takes a list. */
  catchUp(): Promise<void> {
    if (this.stopped || this.state.phase !== "ready") return Promise.resolve();
    if (this.step.at !== "list") this.jumpTo(DISCOVER);
    return new Promise((resolve) => this.catchingUp.push(resolve));
  }

  /** Like `catchUp`, but a list in progress is abandoned. */
  relist(): Promise<void> {
    this.jumpTo(DISCOVER);
    return this.catchUp();
  }

  /** Lists again, and is not ready until then. */
  reload(): void {
    if (this.state.phase === "ready") this.enter({ phase: "loading" });
    this.jumpTo(DISCOVER);
  }

  private take(step: Step): Promise<Step> {
    switch (step.at) {
      case "discover":
        return this.discover();
      case "list":
        return this.list(step.source);
      case "watch":
        return this.watch(step.source);
      case "verify":
        return this.verify(step.source);
      case "pause":
        return sleep(this.clock, step.ms, this.interrupt.signal).then(() => step.then);
    }
  }

  private async discover(): Promise<Step> {
    const { apiVersion, kind } = this.selection;
    const found = await this.cluster.discovery.resolve(apiVersion, kind);
    if (found.state === "failing") throw new Error(found.message);
    this.resource = found.state === "served" ? found.resource : undefined;
    if (this.resource) return { at: "list", source: new ListWatch(this.cluster, this.selection, this.resource) };
    this.healthy();
    // The state goes first, so that nobody takes the removals for deletions.
    this.enter({ phase: "notServed", message: `${this.cluster.server} does not serve ${kind} in ${apiVersion}` });
    this.mirror.clear();
    return { at: "pause", ms: POLL_MS, then: DISCOVER };
  }

  private async list(source: ListWatch): Promise<Step> {
    const { signal } = this.interrupt;
    const waiting = this.catchingUp.length;
    const listing = this.mirror.beginList();
    // Nothing is watched meanwhile, so a cache that claims to be ready may not wait long for an answer.
    let progressAt = this.clock.monotonic();
    const checkProgress = (): void => {
      const leftMs = progressAt + SLOWEST_PAGE_MS - this.clock.monotonic();
      const message = `cannot list ${this.describe()}: no answer in ${SLOWEST_PAGE_MS / 1000} s`;
      if (leftMs > 0) cancel = this.clock.after(leftMs, checkProgress);
      else if (this.state.phase === "ready") this.enter({ phase: "failing", message });
    };
    let cancel = this.clock.after(SLOWEST_PAGE_MS, checkProgress);
    const onItem = (object: KubeObject, text: string): void => {
      progressAt = this.clock.monotonic();
      listing.add(object, text);
    };
    const version = await source.each(signal, onItem).finally(() => cancel());
    signal.throwIfAborted();
    this.heardAt = this.clock.monotonic();
    const result = listing.commit(version);
    if (result === "listAgain") return { at: "list", source };
    this.events.reached(version, result === "same" ? result : "changed");
    if (result === "rewound") this.events.rewound();
    // After a failure only an open watch proves recovery, or a kind that can only be listed would flap.
    if (this.state.phase === "loading" || this.state.phase === "notServed") this.enter({ phase: "ready" });
    this.caughtUp(waiting);
    return { at: "watch", source };
  }

  private async watch(source: ListWatch): Promise<Step> {
    const stop = this.interrupt;
    const startedAt = this.clock.monotonic();
    let [opened, heard] = [false, false];
    const checkSilence = (): void => {
      const leftMs = Math.max(startedAt, this.heardAt) + this.silenceMs - this.clock.monotonic();
      if (leftMs <= 0) stop.abort();
      else cancel = this.clock.after(leftMs, checkSilence);
    };
    let cancel = this.clock.after(this.silenceMs, checkSilence);
    const didWork = (): boolean => heard || (opened && this.clock.monotonic() - startedAt >= SHORTEST_HEALTHY_WATCH_MS);
    try {
      await source.watch(this.mirror.position, stop, {
        opened: () => {
          opened = true;
          this.heardAt = this.clock.monotonic();
          this.enter({ phase: "ready" });
        },
        // A write's reply and its echo are the same bytes, and one parse is enough.
        skips: (line) => {
          const version = this.mirror.awaitsEchoes && versionIn(line);
          if (!version || !this.mirror.observeEcho(version)) return false;
          heard = true;
          this.heardAt = this.clock.monotonic();
          return true;
        },
        event: (type, object, text) => {
          this.mirror.observe(type, object, text);
          this.events.reached(this.mirror.position);
          heard = true;
          this.heardAt = this.clock.monotonic();
        },
      });
    } catch (error) {
      if (!didWork()) throw error;
      this.healthy();
      if (hasCode(error, 410)) return DISCOVER;
      if (!hasCode(error, 0)) throw error;
      return { at: "verify", source };
    } finally {
      cancel();
    }
    if (!didWork()) throw new ApiError(500, "InternalError", "the server ends each watch at once");
    this.healthy();
    return { at: "verify", source };
  }

  private async verify(source: ListWatch): Promise<Step> {
    const isRewound = this.mirror.rewindCheck();
    const probe = await source.probe(this.interrupt.signal);
    if (isRewound(probe.version)) return { at: "list", source };
    this.mirror.distrustsVersions ||= this.mirror.seemsForeign(probe);
    return { at: this.mirror.distrustsVersions ? "list" : "watch", source };
  }

  private async recover(step: Step, error: unknown): Promise<Step> {
    const message = `cannot ${step.at === "watch" ? "watch" : "list"} ${this.describe()}: ${messageOf(error)}`;
    const pause = (ms: number, then: Step): Step => ({ at: "pause", ms: ms * (1 + Math.random() / 2), then });
    if (hasCode(error, 403)) {
      this.enter({ phase: "forbidden", message });
      return pause(FORBIDDEN_RETRY_MS, step.at === "watch" ? { ...step, at: "verify" } : step);
    }
    if (hasCode(error, 405) && step.at === "watch") {
      this.healthy();
      this.enter({ phase: "ready" });
      return pause(POLL_MS, DISCOVER);
    }
    if (hasCode(error, 404)) {
      await this.cluster.discovery.refresh();
      if (this.cluster.discovery.lookup(this.selection.apiVersion, this.selection.kind).state === "notServed") {
        return DISCOVER;
      }
    }
    const failedForMs = this.clock.monotonic() - (this.failingSince ??= this.clock.monotonic());
    if (failedForMs >= FAILING_AFTER_MS || hasCode(error, 400, 422)) this.enter({ phase: "failing", message });
    if (this.failures++ === 0 && hasCode(error, 410)) return DISCOVER;

    const retryAfterMs =
      error instanceof ApiError ? Math.min((error.details?.retryAfterSeconds ?? 0) * 1000, POLL_MS) : 0;
    // A server that was out of reach may be back with other data under the same versions: only a list is safe.
    const then: Step =
      step.at !== "watch" || !hasCode(error, 429, 500)
        ? DISCOVER
        : { at: hasCode(error, 429) ? "watch" : "verify", source: step.source };
    return pause(Math.max(backoffMs(RETRY, this.failures), retryAfterMs), then);
  }

  private discoveryChanged(): void {
    const found = this.cluster.discovery.lookup(this.selection.apiVersion, this.selection.kind);
    if (found.state === "failing") return;
    const moved = !jsonEqual(found.state === "served" ? found.resource : undefined, this.resource);
    if (moved || (!this.resource && this.state.phase !== "notServed")) this.jumpTo(DISCOVER);
  }

  private jumpTo(step: Step): void {
    this.redirect = step;
    this.interrupt.abort();
  }

  private healthy(): void {
    this.failures = 0;
    this.failingSince = undefined;
  }

  private enter(state: InformerState): void {
    if (this.stopped || jsonEqual(state, this.state)) return;
    this.state = state;
    this.events.state(state);
    if (state.phase !== "ready") this.caughtUp(Infinity);
  }

  private caughtUp(count: number): void {
    for (const resolve of this.catchingUp.splice(0, count)) resolve();
  }

  private describe(): string {
    const { resource, selection } = this;
    if (!resource) return `${selection.kind} in ${selection.apiVersion}`;
    const name = resource.group ? `${resource.plural}.${resource.group}` : resource.plural;
    if (!resource.namespaced) return name;
    return `${name} in ${selection.namespace ? `namespace "${selection.namespace}"` : "all namespaces"}`;
  }
}
