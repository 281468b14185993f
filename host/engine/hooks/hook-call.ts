import type { KubeObject } from "../../kube/objects.js";
import type { Dependencies } from "../cache/dependencies.js";
import { type CallEnd, callPlugin, type CompletedCall, traceOfCall } from "../call/call-plugin.js";
import type { PluginContext } from "../context/plugin-context.js";
import { PluginError } from "../model/errors.js";
import type { HookTrace } from "../model/observer.js";
import { describe, isSecret } from "../model/scopes.js";
import { Redactor } from "../report/redactor.js";
import type { Deadline } from "./deadline.js";

// The API server cuts a response's warnings off at 4 KiB in all, and an output can be megabytes.
const LONGEST_MESSAGE = 4_096;

export interface HookFailure {
  kind?: HookTrace["failure"];
  message: string;
}

/** A module that is unloaded under a plugin that still runs, as when the host ends. */
export const UNLOADED: HookFailure = { message: "its module has been unloaded" };

function ownerIdOn(): never {
  throw new PluginError("scope", "a hook has no children, so it cannot ask for `owned` objects");
}

/** One hook's work on one object, which takes several calls where it has to wait. It ends with `report`. */
export class HookCall {
  private readonly redactor = new Redactor();
  private readonly startedAt: number;
  private readonly began: number;
  private last: CompletedCall | undefined;

  constructor(
    private readonly plugin: PluginContext,
    private readonly hook: string,
    /** All that the hook is shown. The first names the call. */
    private readonly objects: KubeObject[],
    private readonly request: string,
  ) {
    this.startedAt = plugin.engine.clock.now();
    this.began = plugin.engine.clock.monotonic();
    if (objects.some(isSecret)) this.redactor.addSecrets(() => objects);
    this.redactor.addSecretsIn(request);
  }

  /** It may outlast the deadline, but does not begin after it. */
  async run(hook: "admission" | "conversion", dependencies: Dependencies, deadline: Deadline): Promise<CallEnd> {
    const { plugin, redactor } = this;
    const abandoned = (): boolean => deadline.passed;
    const context = { plugin, dependencies, redactor, ownerIdOn, outcomes: undefined, hook, abandoned };
    this.last = await callPlugin(context, this.request);
    return this.last.end;
  }

  /** For every text that leaves the host: whoever writes the object need not have the plugin's rights. */
  redact(text: string): string {
    return this.redactor.shorten(text, LONGEST_MESSAGE);
  }

  /** The message names the plugin, since the user who reads it may not know that there is one. */
  describeFailure({ message }: HookFailure): string {
    return `plugin "${this.plugin.name}" failed in hook "${this.hook}": ${this.redact(message)}`;
  }

  /** Publishes the module's log lines, a failure, and the trace. `message` has been redacted. */
  report(hook: HookTrace["hook"], message?: string, failure?: HookFailure): void {
    const { plugin, last: call } = this;
    const { apiVersion, kind, metadata } = this.objects[0]!;
    const object = { apiVersion, kind, namespace: metadata?.namespace, name: metadata?.name ?? "" };
    const called = traceOfCall(plugin, call, this.redactor);
    const lines = failure && message ? [...called.logs, { level: 2, message }] : called.logs;
    if (lines.length > 0) plugin.pluginLog.write(lines, plugin.log.with({ hook: this.hook }), describe(object));
    const trace: HookTrace = {
      ...called,
      reconciler: this.hook,
      hook,
      object,
      causes: [],
      startedAt: this.startedAt,
      queuedMs: 0,
      totalMs: plugin.engine.clock.monotonic() - this.began,
      result: failure ? "failed" : "applied",
      message,
      failure: failure?.kind,
      sensitive: isSecret(object) || (call?.sensitive ?? plugin.definition.sensitiveConfig.length > 0),
      request: this.request,
      writes: [],
      skippedWrites: 0,
      outcomes: [],
      errors: [],
      events: [],
    };
    plugin.engine.notify((observer) => observer.hook?.(trace));
  }
}

/** Gives what `check` makes of an output, or the rule that the output broke. */
export function checked<T>(check: () => T): T | { failure: HookFailure } {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof PluginError)) throw error;
    return { failure: { kind: error.kind, message: error.message } };
  }
}

export function lateFailure({ ms }: Deadline, waitingFor = "it had not finished"): HookFailure {
  return { kind: "timeout", message: `${waitingFor} after ${ms / 1000} s, when the API server needs its answer` };
}
