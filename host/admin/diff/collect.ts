import { member, parseJson } from "../../base/json.js";
import type { ObjectRef } from "../../engine/model/abi.js";
import type { CallTrace } from "../../engine/model/observer.js";
import { identityOf } from "../../engine/model/scopes.js";
import { groupOf, type KubeObject } from "../../kube/objects.js";
import { maskFor, NO_MASK, shownWrites } from "./format.js";
import type { Findings, Remark } from "./preview.js";

/** Gathers what one plugin's dry runs would write. */
export class PreviewCollector {
  objects = 0;
  private readonly notable: CallTrace[] = [];

  add(trace: CallTrace): void {
    const { writes, requests = [], errors, message, result } = trace;
    if (writes.length + requests.length + errors.length > 0 || message !== undefined) this.notable.push(trace);
    if (result !== "waiting" && result !== "gone") this.objects++;
  }

  /** `pluginErrors` concern the whole plugin, and not one object. */
  report(pluginErrors: Remark[], showSecrets: boolean, { writes, requests, warnings, errors }: Findings): void {
    const traces = this.notable;
    errors.push(...pluginErrors);
    const awaited = prerequisitesMadeBy(traces);
    for (const trace of traces) {
      const { plugin, object: owner } = trace;
      const mask = showSecrets ? NO_MASK : maskFor(trace);
      const early = trace.outcomes.filter((outcome) => !outcome.ok && awaited(outcome, outcome.reason));
      const shown = shownWrites(trace, mask);
      for (const { refusal, ...write } of shown) if (!refusal) writes.push({ ...write, plugin, owner });
      for (const { ok, reason, message, ...target } of early) {
        const changes = shown.find((write) => identityOf(write.target) === identityOf(target))?.changes ?? [];
        writes.push({ action: "create", target, changes, plugin, owner, unchecked: true });
      }
      for (const sent of trace.requests ?? []) requests.push({ ...mask.sent(sent).request, plugin, owner });
      for (const { reason, message } of trace.events) {
        if (reason === "ServerWarning") warnings.push({ plugin, object: owner, message: mask.text(message) });
      }
      const excused = (text: string): boolean => early.some(({ message = "" }) => text.endsWith(message));
      const said = trace.message === undefined ? trace.errors.filter((text) => !excused(text)) : [trace.message];
      // A whole plugin's error is reported once, and not for each of its objects.
      const own = said.filter((text) => !pluginErrors.some(({ message }) => message.includes(text)));
      errors.push(...own.map((text) => ({ plugin, object: owner, message: mask.text(text) })));
    }
  }
}

/** Recognises a write that failed only because its Namespace or CRD, which the same run creates, is missing. */
function prerequisitesMadeBy(traces: CallTrace[]): (ref: ObjectRef, reason?: string) => boolean {
  const made = new Set<string>();
  for (const { action, target, after, refusal } of traces.flatMap(({ writes }) => writes)) {
    if (action !== "create" || refusal) continue;
    if (target.kind === "Namespace") made.add(`${target.cluster} Unavailable ${target.name}`);
    if (target.kind !== "CustomResourceDefinition" || !after) continue;
    const { spec } = parseJson(after) as KubeObject;
    made.add(`${target.cluster} NotServed ${member(spec, "group")}/${member(member(spec, "names"), "kind")}`);
  }
  return ({ cluster, apiVersion, kind, namespace }, reason) =>
    made.has(`${cluster} ${reason} ${reason === "NotServed" ? `${groupOf(apiVersion)}/${kind}` : namespace}`);
}
