// A reconciled object's present state, in one line.
import type { OwnerKey } from "../engine/gate/hold-record.js";
import type { CallTrace, Concern, Staleness } from "../engine/model/observer.js";
import { shardKeyOf } from "../engine/model/plugin.js";
import { objectKey } from "../kube/objects.js";
import type { Listing } from "./holds.js";
import { problemOf, wentWrong, type History, type RecordedCall } from "./recorder/history.js";
import { type Mask, MASKED } from "./recorder/mask.js";
import type { Recorder } from "./recorder/recorder.js";
import { maskForHistory } from "./recorder/recording.js";
import type { ConcernView, ObjectRow, PluginStatus, State } from "./views.js";

/** How replicas share objects, as this one sees it. */
export interface Election {
  readonly identity: string;
  readonly shards: number;
  holderOf(key: string): string | undefined;
}

/** What the host knows now, which a recorded call cannot say. */
export interface Present {
  /** Absent where the host has no other replicas. */
  election?: Election;
  staleness?(plugin: string, owner: OwnerKey): Staleness | undefined;
  /** By plugin. */
  statuses?: Map<string, PluginStatus>;
  holds?: Listing[];
}

type Reconciliation = Pick<CallTrace, "plugin" | "reconciler" | "serial"> & {
  object: { namespace?: string; name: string };
};

/** The worst comes first. */
export const STATES: State[] = [
  "failing",
  "held",
  "warning",
  "waiting",
  "unchecked",
  "ok",
  "moved",
  "unselected",
  "gone",
];

const DEPARTED = {
  yes: "no longer selected; it still exists, and any children stay",
  maybe: "no longer selected; the host has not asked whether it still exists",
};
const CONCERNS_IN_ROW = 3;

// The page asks for the same rows again and again, and masking reads all that the calls were given.
const messages = new WeakMap<RecordedCall, string | undefined>();

export const isCounted = (state: State): boolean => STATES.indexOf(state) <= STATES.indexOf("ok");

export function stateOf(trace: CallTrace): State {
  const { result, concerns, departed } = trace;
  if (wentWrong(trace)) return "failing";
  const worst = concerns?.length && STATES.find((state) => concerns.some(({ type }) => type === state));
  return worst || (departed ? "unselected" : result === "applied" ? "ok" : (result as State));
}

/** The worst comes first. */
export function concernViews(mask: Mask, trace: CallTrace): ConcernView[] {
  const rank = ({ type }: Concern): number => STATES.indexOf(type);
  return (trace.concerns ?? [])
    .toSorted((left, right) => rank(left) - rank(right))
    .map(({ type, reason, message, byPlugin }) => {
      const shown = message && (byPlugin ? mask.prose(trace, message) : mask.text(message));
      const hint = shown === MASKED ? " (see its Events or status)" : "";
      return { type, text: [mask.text(reason), shown].filter(Boolean).join(": ") + hint };
    });
}

/** The replica that reconciles this object. */
export function holderOf(
  election: Election,
  { plugin, reconciler, serial, object }: Reconciliation,
): string | undefined {
  return election.holderOf(shardKeyOf(plugin, { name: reconciler, serial }, objectKey(object.namespace, object.name)));
}

/** `message` is set where the last call does not explain the state. */
export function standingOf({ calls }: History, present: Present): { state: State; message?: string } {
  const { trace } = calls.at(-1)!;
  const { plugin, reconciler, object } = trace;
  const { election, statuses, holds } = present;
  if (election && holderOf(election, trace) !== election.identity) return { state: "moved" };
  const state = stateOf(trace);
  if (!isCounted(state)) return { state, message: trace.departed && DEPARTED[trace.departed] };

  const owner = { reconciler, key: objectKey(object.namespace, object.name) };
  const staleness = present.staleness?.(plugin, owner);
  if (staleness === "unselected" && trace.result !== "gone") return { state: staleness, message: DEPARTED.maybe };
  if (staleness === "stopped" || (staleness === "blocked" && state === "ok")) {
    const { reason = "Stopped", message = "" } = statuses?.get(plugin) ?? {};
    return { state: "unchecked", message: `${plugin} is not checking it (${reason}): ${message}` };
  }
  if (state !== "ok") return { state };
  const held = holds?.find((hold) => hold.plugin === plugin && hold.reason === "UpgradeHeld")?.summaryFor(owner);
  if (held) return { state: "held", message: held };
  return staleness ? { state: "waiting", message: "it is about to be reconciled again" } : { state };
}

function messageOf(recorder: Recorder, history: History): string | undefined {
  const call = history.calls.at(-1)!;
  const { trace } = call;
  const problem = wentWrong(trace) || trace.result === "waiting" ? problemOf(trace) : undefined;
  if (!messages.has(call) && (problem || trace.concerns?.length)) {
    const mask = maskForHistory(recorder, history);
    const texts = problem ? [mask.text(problem)] : concernViews(mask, trace).map(({ text }) => text);
    messages.set(call, texts.slice(0, CONCERNS_IN_ROW).join("\n"));
  }
  return messages.get(call);
}

export function rowOf(recorder: Recorder, history: History, present: Present): ObjectRow {
  const call = history.calls.at(-1)!;
  const { plugin, reconciler, object, startedAt } = call.trace;
  const { state, message = isCounted(state) ? messageOf(recorder, history) : undefined } = standingOf(history, present);
  return { plugin, reconciler, object, state, message, at: call.repeats?.lastAt ?? startedAt };
}
