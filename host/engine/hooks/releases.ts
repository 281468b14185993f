// The writes that let an object, or its owner, finish being deleted. A rule about its content must not stop those.
import { type Json, jsonEqual } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import { shownToPlugin } from "../cache/bookkeeping.js";
import type { Admission } from "../model/hooks.js";
import { markKeysOf } from "../ownership/marks.js";

function tiesOf({ metadata }: KubeObject): string[] {
  const { finalizers, ownerReferences } = metadata;
  return [
    ...(finalizers ?? []),
    ...(ownerReferences ?? []).flatMap(({ blockOwnerDeletion, ...owner }) =>
      blockOwnerDeletion ? [JSON.stringify(owner), `blocks ${owner.uid}`] : JSON.stringify(owner),
    ),
    ...markKeysOf(metadata),
  ];
}

function contentOf(object: KubeObject): Json {
  const { labels, annotations } = shownToPlugin(object).metadata;
  return { ...object, metadata: { labels: labels ?? {}, annotations: annotations ?? {} } };
}

/** Whether it removes finalizers, owner references or ownership marks, and changes nothing else. */
export function isRelease({ object, oldObject }: Admission): boolean {
  if (!object || !oldObject) return false;
  const [before, after] = [new Set(tiesOf(oldObject)), new Set(tiesOf(object))];
  const hasFewer = after.size < before.size && [...after].every((tie) => before.has(tie));
  return hasFewer && jsonEqual(contentOf(object), contentOf(oldObject));
}

/** Its delete has been allowed already, and cannot be taken back. A kubelet ends a Pod with a second DELETE. */
export function finishesDeletion(admission: Admission): boolean {
  const isTerminating = admission.oldObject?.metadata.deletionTimestamp !== undefined;
  return isTerminating && (admission.operation === "DELETE" || isRelease(admission));
}
