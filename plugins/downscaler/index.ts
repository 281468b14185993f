// Patches fail one by one, so each call takes one step, and only if the workload is still as it was read.
import {
  Json,
  localTime,
  nextOccurrence,
  nowMillis,
  Plan,
  previousOccurrence,
  Resource,
  SECOND,
} from "reconcilium/sdk";

const SLEEP = "reconcilium.dev/sleep";
const WAKE = "reconcilium.dev/wake";
const TIME_ZONE = "reconcilium.dev/time-zone";
// A label, since a Deployment's annotations are copied to its ReplicaSets and come back with `rollout undo`.
const SAVED = "reconcilium.dev/saved-replicas";

export function schedule(workload: Resource, plan: Plan): void {
  const slept = lastOccurrence(workload, SLEEP, plan);
  const woke = lastOccurrence(workload, WAKE, plan);
  // Without both schedules, nothing would end the sleep.
  if (woke >= 0 && (slept > woke || (slept == woke && sleepComesLast(workload, slept)))) sleep(workload, plan);
  else restore(workload, plan);
}

export function restore(workload: Resource, plan: Plan): void {
  const saved = savedReplicas(workload, plan);
  if (saved <= 0 || workload.terminating) return;
  if (replicasOf(workload) == 0) scale(workload, saved, plan);
  else save(workload, Json.null(), plan);
}

function sleep(workload: Resource, plan: Plan): void {
  const saved = savedReplicas(workload, plan);
  const replicas = replicasOf(workload);
  if (saved < 0 || replicas == 0 || workload.terminating) return;
  if (workload.at(".spec.persistentVolumeClaimRetentionPolicy.whenScaled").is("Delete")) {
    return plan.warning(
      "WouldDeleteVolumes",
      "the workload stays awake, since whenScaled: Delete would cost its volumes",
    );
  }
  // The count only rises, so that one Pod started for a look at night does not replace the day's ten.
  if (replicas > saved) save(workload, Json.of(replicas.toString()), plan);
  else scale(workload, 0, plan);
}

/** When that annotation's schedule last occurred, or -1 with a Warning. Asks to be called at its next occurrence. */
function lastOccurrence(workload: Resource, annotation: string, plan: Plan): i64 {
  const cron = workload.annotation(annotation);
  const zone = workload.annotation(TIME_ZONE);
  const last = previousOccurrence(cron, nowMillis(), zone);
  const next = nextOccurrence(cron, nowMillis(), zone);
  if (last.ok && next.ok) {
    plan.requeueAfter((next.value - nowMillis()) / SECOND);
    return last.value;
  }
  const problem = cron == "" ? "it is not set" : last.ok ? next.error : last.error;
  plan.warning("InvalidSchedule", `the workload stays awake, since ${annotation} cannot be used: ${problem}`);
  return -1;
}

/** All the times in an hour that the clocks skip occur together, as it ends. They keep their order on the clock's face. */
function sleepComesLast(workload: Resource, time: i64): bool {
  const local = time + localTime(time, workload.annotation(TIME_ZONE)).value.offset;
  return (
    previousOccurrence(workload.annotation(SLEEP), local).value >
    previousOccurrence(workload.annotation(WAKE), local).value
  );
}

/** 0 if there is no count, and -1 with a Warning if it is not a count. */
function savedReplicas(workload: Resource, plan: Plan): i64 {
  if (!workload.labels.has(SAVED)) return 0;
  const label = workload.label(SAVED);
  const count = I32.parseInt(label, 10);
  if (count > 0 && count.toString() == label) return count;
  plan.warning("InvalidSavedReplicas", `the workload is left as it is: ${SAVED}="${label}" is not a number above 0`);
  return -1;
}

function replicasOf(workload: Resource): i64 {
  return workload.at(".spec.replicas").asInt(1);
}

function save(workload: Resource, count: Json, plan: Plan): void {
  plan.mergePatch(workload, Json.object().setAt(`.metadata.labels['${SAVED}']`, count)).ifUnchanged();
}

function scale(workload: Resource, replicas: i64, plan: Plan): void {
  plan.scale(workload, replicas).ifUnchanged();
  plan.event(replicas == 0 ? "Sleeping" : "Waking", `scaling from ${replicasOf(workload)} to ${replicas}`);
}
