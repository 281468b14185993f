// The view of one call of a hook.
import { groupBy } from "../base/collections.js";
import { member, stringifyJson } from "../base/json.js";
import type { HookTrace } from "../engine/model/observer.js";
import { type Diff, diffOf } from "./recorder/changes.js";
import { type HookCall, isRefusal } from "./recorder/hook-log.js";
import type { Mask } from "./recorder/mask.js";
import type { Recorder } from "./recorder/recorder.js";
import { maskedHook, maskForHistory } from "./recorder/recording.js";
import { parseOrText } from "./recorder/sensitivity.js";
import { callView } from "./timeline.js";
import type { HookCallView } from "./views.js";

// The page asks for the same calls at every poll.
const views = new WeakMap<HookCall, HookCallView>();

/** The object that a hook was given and the one that it gave back, masked alike so that they can be compared. */
export function rewriteOf(
  mask: Pick<Mask, "numbering" | "write">,
  trace: HookTrace,
): { before?: string; after?: string } {
  if (trace.hook.verdict !== "changed" && trace.hook.verdict !== "converted") return {};
  const [before, after] = [trace.request, trace.plan].map((text) =>
    stringifyJson(member(parseOrText(text!), "object")),
  );
  return mask.numbering(() => mask.write(trace, { action: "patch", target: trace.object, before, after }));
}

function diffFor(mask: Mask, trace: HookTrace): Diff | undefined {
  const { before, after } = rewriteOf(mask, trace);
  return before && after ? diffOf(parseOrText(before), parseOrText(after)) : undefined;
}

/** The words by which `is:` finds it. The first is its verdict. */
export function verdictsOf({ hook }: HookTrace): string[] {
  const warned = "warnings" in hook && hook.warnings.length > 0;
  return [hook.verdict, ...(isRefusal(hook.verdict) ? ["failing"] : []), ...(warned ? ["warned", "warning"] : [])];
}

export function hookCallView(recorder: Recorder, call: HookCall): HookCallView {
  if (!views.has(call)) {
    const { trace, history } = call;
    const { plugin, reconciler: name, object } = trace;
    const mask = maskForHistory(recorder, history);
    views.set(call, {
      ...callView(mask, call),
      plugin,
      name,
      object,
      hook: maskedHook(mask, trace),
      diff: diffFor(mask, trace),
    });
  }
  return views.get(call)!;
}

/** Takes from each verdict in turn, refusals first, so that no number of other calls hides one. `calls` are newest first. */
export function someHookCalls(recorder: Recorder, calls: HookCall[], most: number): HookCallView[] {
  const groups = [...groupBy(calls, ({ trace }) => verdictsOf(trace).join()).values()];
  return groups
    .flatMap((group) =>
      group.map((call, turn) => ({ call, rank: turn - (isRefusal(call.trace.hook.verdict) ? 0.5 : 0) })),
    )
    .sort((left, right) => left.rank - right.rank || right.call.id - left.call.id)
    .slice(0, most)
    .map(({ call }) => hookCallView(recorder, call));
}
