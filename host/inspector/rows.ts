// A reconciled object's present state, in one line.
import type { CallTrace } from "../engine/model/observer.js";
import { shardKeyOf } from "../engine/model/plugin.js";
import { objectKey } from "../kube/objects.js";
import { problemOf, wentWrong, type History, type RecordedCall } from "./recorder/history.js";
import type { Recorder } from "./recorder/recorder.js";
import { maskForHistory } from "./recorder/recording.js";
import type { ObjectRow, State } from "./views.js";

/** How replicas share objects, as this one sees it. */
export interface Election {
  readonly identity: string;
  readonly shards: number;
  holderOf(key: string): string | undefined;
}

type Reconciliation = Pick<CallTrace, "plugin" | "reconciler" | "serial"> & {
  object: { namespace?: string; name: string };
};

// The page asks for the same rows again and again, and masking reads all that the calls were given.
const messages = new WeakMap<RecordedCall, string>();

export function stateOf(trace: CallTrace): State {
  if (wentWrong(trace)) return "failing";
  return trace.result === "waiting" || trace.result === "gone" ? trace.result : "ok";
}

/** The replica that reconciles this object. */
export function holderOf(
  election: Election,
  { plugin, reconciler, serial, object }: Reconciliation,
): string | undefined {
  return election.holderOf(shardKeyOf(plugin, { name: reconciler, serial }, objectKey(object.namespace, object.name)));
}

export function currentState({ calls }: History, election: Election | undefined): State {
  const { trace } = calls.at(-1)!;
  return election && holderOf(election, trace) !== election.identity ? "moved" : stateOf(trace);
}

export function rowOf(recorder: Recorder, history: History, election: Election | undefined): ObjectRow {
  const call = history.calls.at(-1)!;
  const { plugin, reconciler, object, startedAt } = call.trace;
  const state = currentState(history, election);
  const problem = state === "moved" ? undefined : problemOf(call.trace);
  if (problem && !messages.has(call)) messages.set(call, maskForHistory(recorder, history).text(problem));
  const message = problem && messages.get(call);
  return { plugin, reconciler, object, state, message, at: call.repeats?.lastAt ?? startedAt };
}
