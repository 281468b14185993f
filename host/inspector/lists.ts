// The list of objects, and its search.
import type { ObjectRef } from "../engine/model/abi.js";
import { identityOf } from "../engine/model/scopes.js";
import { hookCallView, verdictsOf } from "./hook-calls.js";
import { verdictOf, wouldOf } from "./page/words.js";
import { type History, stays } from "./recorder/history.js";
import { isRefusal } from "./recorder/hook-log.js";
import type { Recorder } from "./recorder/recorder.js";
import { inputFinder, outcomesOf } from "./relations.js";
import { isCounted, type Present, rowOf, standingOf, STATES } from "./rows.js";
import { Search } from "./search.js";
import type { ObjectList, RelatedRow, State } from "./views.js";

// An owner that matches only through a child comes after every direct match.
const THROUGH_CHILD = 2;

/** By identity. An object has one row, for the first of these: a refusal, a hold, a write, a read, another hook's call. */
function relatedRows(recorder: Recorder, search: Search, { holds = [] }: Present): Map<string, RelatedRow> {
  const rows = new Map<string, RelatedRow>();
  const add = (row: RelatedRow): unknown => rows.has(identityOf(row.object)) || rows.set(identityOf(row.object), row);
  if (!search.namesObjects && !search.words.some((word) => word.startsWith("is:"))) return rows;

  const hookRows = recorder.hooks.calls().flatMap((call): RelatedRow | [] => {
    const { object, plugin, hook, startedAt: at } = call.trace;
    if (!search.matches(object, plugin, verdictsOf(call.trace))) return [];
    const row = { object, plugin, at, role: hook.verdict === "failed" ? "failed in a hook" : verdictOf({ hook }) };
    return isRefusal(hook.verdict) ? { ...row, state: "failing", message: hookCallView(recorder, call).message } : row;
  });
  hookRows.filter(({ state }) => state).forEach(add);
  for (const { target: object, plugin, action } of holds.flatMap((hold) => hold.matching(search))) {
    if (object)
      add({
        object,
        plugin,
        role: "held",
        state: "held",
        message: `once approved, it would ${wouldOf({ action, target: object })} this`,
      });
  }
  const inputsOf = inputFinder((ref, plugin) => search.matches(ref, plugin, []));
  const readBy = new Map<ObjectRef[], string>();
  for (const history of search.namesObjects ? recorder.histories() : []) {
    const { plugin } = history.calls[0]!.trace;
    for (const inputs of inputsOf(history)) readBy.set(inputs, plugin);
    for (const outcome of outcomesOf(history)) {
      const { ok, reason: _reason, message: _message, ...object } = outcome;
      const state = ok ? undefined : stays(outcome) ? "warning" : "failing";
      if (!search.matches(object, plugin, [state ?? "ok"]) || rows.get(identityOf(object))?.state) continue;
      rows.set(identityOf(object), { object, plugin, role: state === "warning" ? "kept" : "written", state });
    }
  }
  for (const [inputs, plugin] of readBy) for (const object of inputs) add({ object, plugin, role: "read" });
  hookRows.forEach(add);
  return rows;
}

export function listObjects(recorder: Recorder, text: string, limit: number, present: Present = {}): ObjectList {
  const search = new Search(text);
  const found: { history: History; state: State; rank: number }[] = [];
  for (const history of recorder.histories()) {
    const { object, plugin, outcomes, concerns } = history.calls.at(-1)!.trace;
    const { state } = standingOf(history, present);
    const reasons = concerns?.map(({ reason }) => reason.toLowerCase()).join(" ");
    if (search.matches(object, plugin, [state], reasons)) found.push({ history, state, rank: search.rank(object) });
    else if (outcomes.some((child) => search.matches(child, plugin, [state]))) {
      found.push({ history, state, rank: THROUGH_CHILD });
    }
  }
  const relatedById = relatedRows(recorder, search, present);
  for (const { history } of relatedById.size > 0 ? found : []) {
    const id = identityOf(history.calls[0]!.trace.object);
    // An object's own row says nothing of a write to it that a hook refused.
    if (relatedById.get(id)?.state !== "failing") relatedById.delete(id);
  }
  // By name rather than by time, so that rows hold still under the pointer.
  found.sort(
    (left, right) =>
      left.rank - right.rank ||
      STATES.indexOf(left.state) - STATES.indexOf(right.state) ||
      (left.history.key < right.history.key ? -1 : 1),
  );
  const related = [...relatedById]
    .map(([id, row]) => ({ id, row, rank: search.rank(row.object) }))
    .sort((left, right) => left.rank - right.rank || (left.id < right.id ? -1 : 1));
  return {
    total: found.filter(({ state }) => isCounted(state)).length,
    failing: found.filter(({ state }) => state === "failing").length,
    rows: found.slice(0, limit).map(({ history }) => rowOf(recorder, history, present)),
    related: related.slice(0, limit).map(({ row }) => row),
    relatedFirst: (related[0]?.rank ?? Infinity) < (found[0]?.rank ?? Infinity),
    truncated: Math.max(found.length, related.length) > limit,
  };
}
