// The file that holds one call. docs/inspector.md describes it.
import { VERSION } from "../../base/version.js";
import type { CallTrace, HookTrace } from "../../engine/model/observer.js";
import type { CallLimits } from "../../sandbox/sandbox.js";
import type { History, RecordedCall } from "./history.js";
import { Mask } from "./mask.js";
import type { Build, Recorder } from "./recorder.js";
import { Sensitivity, UNDECLARED, type Declared } from "./sensitivity.js";

export const RECORDING_KIND = "ReconciliumRecording";
/** Goes up when an older `replay` would misread the file. New keys do not change it. */
export const RECORDING_VERSION = 1;

export interface Recording extends Omit<CallTrace, "reads" | "sensitive" | "startedAt"> {
  kind: typeof RECORDING_KIND;
  version: typeof RECORDING_VERSION;
  host: string;
  startedAt: string;
  /** Something in the request, the reads or the plan was hidden, so a replay cannot be exact. */
  masked: boolean;
  reads: { query: string; reply: string }[];
  /** For a call of a hook, whose name is in `reconciler`. */
  hook?: HookTrace["hook"];
  limits?: CallLimits;
  /** In base64. Absent once the plugin has been upgraded a few times. */
  module?: string;
}

export function maskForHistory(recorder: Recorder, { calls, derivedStatus }: History): Mask {
  const traces = new Set(calls.flatMap(({ trace, previous }) => (previous ? [previous.trace, trace] : [trace])));
  const definitionOf = (trace: CallTrace): Build["definition"] | undefined =>
    recorder.build(trace.plugin, trace.digest)?.definition;
  const declared: Declared = {
    config: (trace) => definitionOf(trace)?.sensitiveConfig ?? UNDECLARED.config(trace),
    endpoint: (trace, name) => definitionOf(trace)?.endpoints?.find((it) => it.name === name)?.sensitive ?? true,
  };
  return new Mask(new Sensitivity([...traces], declared, derivedStatus));
}

export function maskedHook(mask: Mask, trace: HookTrace): HookTrace["hook"] {
  const { hook } = trace;
  if (hook.type === "convert") return hook;
  const warnings = hook.warnings.map((warning) => mask.prose(trace, warning));
  return { ...hook, warnings, changed: hook.changed.map((path) => mask.text(path)) };
}

export function recordingOf(recorder: Recorder, { trace, history }: RecordedCall): Recording {
  const mask = maskForHistory(recorder, history);
  const build = recorder.build(trace.plugin, trace.digest);
  const request = mask.request(trace);
  const reads = trace.reads.map((read) => ({ query: mask.query(trace, read.query), reply: mask.reply(trace, read) }));
  const plan = mask.plan(trace);
  const masked = mask.used;
  // Field by field, so that nothing added to a trace can leave unmasked.
  return {
    kind: RECORDING_KIND,
    version: RECORDING_VERSION,
    host: VERSION,
    plugin: trace.plugin,
    digest: trace.digest,
    reconciler: trace.reconciler,
    hook: "hook" in trace ? maskedHook(mask, trace as HookTrace) : undefined,
    object: trace.object,
    startedAt: new Date(trace.startedAt).toISOString(),
    queuedMs: trace.queuedMs,
    callMs: trace.callMs,
    totalMs: trace.totalMs,
    causes: trace.causes.map((cause) => ({ ...cause, query: cause.query && mask.query(trace, cause.query) })),
    result: trace.result,
    failure: trace.failure,
    message: mask.message(trace),
    masked,
    request,
    reads,
    plan,
    logs: mask.logs(trace),
    writes: trace.writes.map((write) => mask.write(trace, write)),
    requests: trace.requests?.map((request) => mask.sent(request)),
    skippedWrites: trace.skippedWrites,
    outcomes: trace.outcomes.map((outcome) => ({ ...outcome, message: outcome.message && mask.text(outcome.message) })),
    errors: trace.errors.map((error) => mask.text(error)),
    events: trace.events.map((event) => ({ ...event, message: mask.prose(trace, event.message) })),
    requeueAfter: trace.requeueAfter,
    slowedMs: trace.slowedMs,
    limits: build?.limits,
    module: build && Buffer.from(build.bytes).toString("base64"),
  };
}
