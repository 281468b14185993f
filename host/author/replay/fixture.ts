// Turns a recorded reconcile into a fixture: its objects are what the call read, and it expects what the call planned.
import { isObject, type JsonObject, member } from "../../base/json.js";
import type { ObjectRef, Plan, PlannedChild, PlannedPatch, Request } from "../../engine/model/abi.js";
import { coversKind, identityOf } from "../../engine/model/scopes.js";
import { isKubeObject } from "../../kube/objects.js";
import { applyMergePatch } from "../../kube/patches.js";
import type { ReplayInput } from "./file.js";
import {
  fixtureObject,
  initialObjectsOf,
  observationsIn,
  readsOf,
  type Scopes,
  settingsOf,
  unlessEmpty,
} from "./initial-state.js";
import { refOf } from "./rebuild-objects.js";

type Child = PlannedChild & { ref: ObjectRef };

/** A namespaced child defaults to its owner's namespace. Only its outcome says whether the kind is namespaced. */
function childrenOf({ children = [] }: Plan, { outcomes }: ReplayInput): Child[] {
  return children
    .filter(({ object }) => isKubeObject(object))
    .map((child) => {
      const ref = refOf(child);
      const outcome = outcomes.find((it) => identityOf({ ...it, namespace: undefined }) === identityOf(ref));
      return { ...child, ref: { ...ref, namespace: ref.namespace ?? outcome?.namespace } };
    });
}

function expectedChild({ ref, object, createOnly }: Child, hasRandom: boolean): JsonObject {
  if (createOnly && hasRandom) return fixtureObject(ref);
  const { metadata, status: _status, stringData, ...content } = object;
  const encoded = Object.entries(isObject(stringData) ? stringData : {}).map(([key, value]) => [
    key,
    Buffer.from(String(value)).toString("base64"),
  ]);
  const written = { ...content, metadata: { labels: metadata.labels, annotations: metadata.annotations } };
  return fixtureObject(ref, stringData ? applyMergePatch(written, { data: Object.fromEntries(encoded) }) : written);
}

/** A JSON patch does not say what comes of it, nor does a Scale say where a custom kind keeps its replicas. */
function expectedByPatch({ target, type, subresource, body }: PlannedPatch): JsonObject[] {
  const isCustomScale = subresource === "scale" && !["v1", "apps/v1"].includes(target.apiVersion);
  if (type === "json" || isCustomScale || !isObject(body)) return [];
  const { apiVersion: _apiVersion, kind: _kind, ...fields } = body;
  return [fixtureObject(target, fields)];
}

/** The host would mask what a masked call puts in its labels. */
function expectedGauges(plan: Plan | undefined, { masked }: ReplayInput): JsonObject[] {
  const gauges = Array.isArray(plan?.metrics) ? plan.metrics.filter((it) => isObject(it)) : [];
  return gauges.map(({ name, value, labels }) => (masked ? { name } : { name, value, labels }));
}

/** `plan` is absent where the call failed, and the fixture then expects only that it does not. */
export function fixtureOf(
  recording: ReplayInput,
  { reconciler, object }: Request,
  plan: Plan | undefined,
  scopes: Scopes,
): JsonObject {
  const reads = readsOf(recording);
  const children = childrenOf(plan ?? {}, recording);
  const { for: scope, singleton } =
    scopes.reconcilers.find((it) => (it.handler ?? it.name) === reconciler && coversKind(it.for, object)) ?? {};

  // A fixture cannot say that an object is the plugin's already, so the plugin makes its children anew.
  const remade = new Set(children.filter(({ adopt }) => !adopt).map(({ ref }) => identityOf(ref)));
  const seen = reads.flatMap((read) => observationsIn(read, scopes));
  const given = seen.filter((it) => !remade.has(identityOf(refOf(it))) && !member(it.matched[0], "owned"));
  const self = { cluster: recording.object.cluster, object, matched: scope ? [scope] : [] };

  const deletes = (plan?.deletes ?? []).map(({ target }) => target);
  const isGoing =
    object.metadata.deletionTimestamp || deletes.some((it) => identityOf(it) === identityOf(recording.object));
  const hasRandom = reads.some(({ query }) => "random" in query || "function" in query);
  const followsChildren = given.length < seen.length || reads.some(({ query }) => "outcomes" in query || query.owned);
  const made = isGoing ? [] : children.filter(({ keep }) => !keep);
  const status = !followsChildren && !isGoing && unlessEmpty(plan?.status ?? {});
  const objects = [
    ...made.map((child) => expectedChild(child, hasRandom)),
    ...(plan?.patches ?? []).flatMap(expectedByPatch),
    ...(status ? [fixtureObject(recording.object, { status })] : []),
  ];
  const requests = (plan?.requests ?? []).map(({ endpoint, method, path, pod, body }) => ({
    endpoint,
    method,
    path,
    pod,
    body,
  }));
  return {
    ...settingsOf(recording),
    objects: initialObjectsOf(
      singleton ? given : [self, ...given],
      children.map(({ ref }) => ref),
    ),
    expect: {
      objects: unlessEmpty(objects),
      absent: unlessEmpty(deletes.map((target) => fixtureObject(target))),
      requests: unlessEmpty(requests),
      metrics: followsChildren || isGoing ? undefined : unlessEmpty(expectedGauges(plan, recording)),
      errors: plan?.errors ?? [],
    },
  };
}
