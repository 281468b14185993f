// What `diff` shows: each object's change set, sent to the server as a dry run.
import { inParallel } from "../../base/promises.js";
import { objectKey } from "../../kube/objects.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { MAX_CONCURRENT_RECONCILES } from "../controller/controller.js";
import { finish, type Finished } from "../controller/outcomes.js";
import type { Planned } from "../controller/plan-object.js";
import { executorFor } from "../controller/reconcile.js";
import { serverWarnings, traceOf } from "../controller/report.js";
import { isDue, traceOfRequest } from "../endpoints/requests.js";
import { DryRunWriter } from "../execute/dry-run.js";
import { execute } from "../execute/execute.js";
import { dryRunGate } from "../gate/gate.js";
import type { CallTrace } from "../model/observer.js";
import { type Rehearsal, sameForAll } from "./rehearsal.js";

/** Gives a trace for each object. Requests to outside services that are due are listed, and not sent. */
export async function dryRun(rehearsal: Rehearsal, traced: (trace: CallTrace, total: number) => void): Promise<void> {
  const { plugin } = rehearsal;
  const timing = { causes: [], startedAt: plugin.clock.now(), queuedMs: 0, totalMs: 0 };
  const given = sameForAll(timing.startedAt);
  await rehearsal.sync();
  const send = async (
    planned: Planned,
    reconciler: ReconcilerContext,
  ): Promise<{ finished: Finished; trace: CallTrace }> => {
    const writer = new DryRunWriter(plugin);
    const { set } = planned;
    const finished = await Promise.resolve(
      set ? execute(set, executorFor(reconciler, planned, writer, dryRunGate(set))) : [],
    ).then(
      (results) => finish(plugin, planned, results),
      (thrown: unknown) => finish(plugin, { ...planned, thrown }, []),
    );
    const { live, ref } = planned.self;
    const record = live && plugin.requestRecord?.of(reconciler.recordKey(objectKey(ref.namespace, ref.name)), live.uid);
    // Someone who may not read the record is shown every request.
    const recorded = (await record?.changes().catch(() => undefined)) ?? {};
    const due = set?.requests.filter((request) => isDue(request, recorded, plugin.clock));
    const requests = due?.map((request) => traceOfRequest(plugin.endpoints, request));
    const sent = { writes: writer.writes, requests, events: serverWarnings(writer, planned.redactor) };
    return { finished, trace: traceOf(reconciler, finished, timing, sent) };
  };
  const owners = rehearsal.owners();
  await inParallel(owners, MAX_CONCURRENT_RECONCILES, async (owner) => {
    // None of its writes took effect, so its last plan counts.
    traced((await rehearsal.plan(owner, given, send)).at(-1)!.trace, owners.length);
  });
}
