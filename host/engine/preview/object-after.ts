// What objects would be after the writes that a rehearsal does not send.
import { jsonEqual } from "../../base/json.js";
import type { Schema } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { conform } from "../../kube/schema.js";
import { shownToPlugin } from "../cache/bookkeeping.js";
import { CachedObject } from "../cache/cached-object.js";
import type { Finished } from "../controller/outcomes.js";
import type { Change } from "../diff/change-set.js";
import { LiveField } from "../diff/fields/live-field.js";
import { applyPatch, isPatched } from "../diff/patches.js";
import { predict } from "../execute/recovery/prediction.js";

/** The object after a write, as far as that can be told without the server. */
export function objectAfter({ write, intent }: Change): KubeObject | undefined {
  const { type, body, manager = "" } = write!;
  const { live } = intent!;
  if (type === "delete") return undefined;
  if (!live || (intent!.step === "patch" && intent!.view))
    return type === "apply" ? shownToPlugin(body as KubeObject) : undefined;
  const after =
    type === "apply"
      ? (predict(LiveField.of(live.object, live.managedFields ?? [], manager), body as KubeObject, []) as KubeObject)
      : applyPatch(live.object, write!);
  // A patch may speak of a mark, which the cached object does not show.
  return isPatched(after) ? shownToPlugin(after) : undefined;
}

/** The owner after its plan's writes to it, if there are any. */
export function ownerAfter({ self, set }: Finished): CachedObject | undefined {
  let after: CachedObject | undefined;
  for (const change of set?.changes ?? []) {
    const { intent, write } = change;
    const isOwn = intent?.step === "status" || (intent?.step === "patch" && !intent.view);
    if (!write || !isOwn || intent.identity !== self.identity) continue;
    const object = objectAfter({ ...change, intent: { ...intent, live: after ?? intent.live } });
    if (object) after = new CachedObject(object);
  }
  return after;
}

/** Undefined where the schema changes nothing. The server prunes and defaults whatever it reads. */
export function underSchema(live: CachedObject, schema: Schema): CachedObject | undefined {
  const after = conform(live.object, schema).value as KubeObject;
  if (jsonEqual(after, live.object)) return undefined;
  return new CachedObject({ ...after, metadata: { ...after.metadata, managedFields: live.managedFields } });
}
