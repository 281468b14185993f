// Keeps a catalog in step with the cluster's Plugin resources, and their status in step with the catalog.
import { InputError, messageOf } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import { Task } from "../base/task.js";
import { hasCode } from "../kube/errors.js";
import type { Informer } from "../store/informer.js";
import type { Catalog, SpecSource } from "./catalog.js";
import { holdEvent } from "./hold-event.js";
import type { DesiredSpec } from "./installation.js";
import { LoadError } from "./load-error.js";
import type { PluginClient, PluginEntry } from "./plugin-client.js";
import type { PluginState } from "./plugin-state.js";
import { checkSpec, grantsOf } from "./spec.js";
import { statusFor } from "./status.js";

interface StatusWriter {
  task: Task;
  wroteAt: number;
}

// A failing plugin's message can change with every call.
const REWORD_AFTER_MS = 2000;

function desiredSpecOf({ name, spec, approvals }: PluginEntry): DesiredSpec {
  try {
    const checked = checkSpec(name, spec);
    if ("file" in checked.source) checked.place.at("source", "file").refuse("works only with `run -f`");
    if (!checked.serviceAccount) checked.place.refuse('"serviceAccount" is missing');
    return { ...checked, approvals };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...grantsOf(spec), approvals, error: new LoadError("InvalidSpec", error.message) };
  }
}

export class ClusterSource implements SpecSource {
  private readonly plugins: Informer<PluginEntry>;
  private readonly writers = new Map<string, StatusWriter>();
  private readonly closing = new AbortController();
  private listed = false;

  constructor(
    private readonly client: PluginClient,
    private readonly catalog: Catalog,
    private readonly hostNamespace: string,
  ) {
    this.plugins = client.watch();
    this.plugins.subscribe({
      changed: (before, after) => this.changed(before, after),
      stateChanged: () => this.stateChanged(),
    });
    catalog.subscribe((name) => this.report(name));
  }

  get problem(): string | undefined {
    const { state } = this.plugins;
    if (this.listed || state.phase === "ready") return undefined;
    if (state.phase === "notServed") return "the Plugin CRD is not installed: `reconcilium crd | kubectl apply -f -`";
    return state.phase === "loading" ? "listing Plugins" : state.message;
  }

  async catchUp(): Promise<boolean> {
    await this.plugins.catchUp();
    return this.plugins.state.phase === "ready" && !this.closing.signal.aborted;
  }

  onAcquired(): void {
    for (const { name } of this.plugins.values()) this.report(name);
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.client.close();
    await Promise.all([...this.writers.values()].map(({ task }) => task.close()));
  }

  private stateChanged(): void {
    const { phase } = this.plugins.state;
    if (phase === "ready") {
      this.listed = true;
      for (const name of this.catalog.names())
        if (!this.plugins.get("", name)) void this.catalog.setDesired(name, undefined);
      this.catalog.onAcquired();
      this.catalog.changed("");
    } else if (phase !== "loading" && this.problem) {
      this.catalog.context.log.error("waiting for Plugin resources", { cause: this.problem });
    }
  }

  private changed(before: PluginEntry | undefined, after: PluginEntry | undefined): void {
    const { name } = (after ?? before)!;
    const { uids } = this.catalog.context.engine;
    if (after) uids.set(name, after.uid);
    else uids.delete(name);
    if (!after) {
      void this.writers.get(name)?.task.close();
      this.writers.delete(name);
      // The cache also empties when the kind stops being served, and that must not release any finalizer.
      if (this.plugins.state.phase === "ready") void this.catalog.setDesired(name, undefined);
    } else if (before?.generation !== after.generation || !jsonEqual(before.spec, after.spec)) {
      void this.catalog.setDesired(name, desiredSpecOf(after));
    } else {
      if (!jsonEqual(before.approvals, after.approvals)) this.catalog.approve(name, after.approvals);
      const isNews = !jsonEqual([before.lastGood, before.status.held], [after.lastGood, after.status.held]);
      if (isNews) this.catalog.lastGoodChanged(name);
      this.report(name);
    }
  }

  private report(name: string): void {
    if (this.closing.signal.aborted || !this.plugins.get("", name)) return;
    const writer: StatusWriter = this.writers.get(name) ?? {
      task: new Task(this.catalog.context, () => this.writeStatus(name, writer)),
      wroteAt: -Infinity,
    };
    this.writers.set(name, writer);
    void writer.task.run();
  }

  private async writeStatus(name: string, writer: StatusWriter): Promise<"done" | "retry"> {
    const { clock } = this.catalog.context;
    const [entry, state] = [this.plugins.get("", name), this.catalog.state(name)];
    if (!entry || !state || !this.catalog.isLeader()) return "done";
    const observed = entry.status.observedGeneration === entry.generation;
    // A restart passes through Loading, which should cost a settled cluster no write.
    if (observed && state.phase === "Loading") return "done";
    const { hostNamespace } = this;
    const status = { ...statusFor(state, entry.generation, entry.status, clock.now()), hostNamespace };
    if (jsonEqual(status, entry.status)) return "done";
    const reworded =
      observed && entry.status.digest === state.digest && entry.status.conditions?.[0]?.reason === state.reason;
    if (reworded && clock.monotonic() - writer.wroteAt < REWORD_AFTER_MS) return "retry";
    try {
      const metadata = { resourceVersion: entry.resourceVersion };
      await this.client.patchStatus(
        name,
        {
          metadata,
          status: {
            ...status,
            digest: status.digest ?? null,
            held: status.held ? { changes: null, failures: null, ...status.held } : null,
          },
        },
        this.closing.signal,
      );
      writer.wroteAt = clock.monotonic();
      if (!reworded) await this.announceHold(entry, state);
      return "done";
    } catch (error) {
      const stale = hasCode(error, 404, 409);
      if (!stale && !this.closing.signal.aborted) {
        this.catalog.context.log.warn("cannot write the Plugin's status", {
          plugin: name,
          cause: messageOf(error),
        });
      }
      return "retry";
    }
  }

  private async announceHold(entry: PluginEntry, { reason, held, message }: PluginState): Promise<void> {
    const { clock, log } = this.catalog.context;
    if (!held || !["UpgradeHeld", "DeletionsHeld"].includes(reason)) return;
    await this.client
      .createEvent(holdEvent(entry, reason, message, clock.now()), this.closing.signal)
      .catch((error) => {
        log.warn("cannot send an Event about the Plugin", { plugin: entry.name, cause: messageOf(error) });
      });
  }
}
