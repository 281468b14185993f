// The caches show only what running plugins own. A Namespace cannot be brought back, so the server is asked too.
import { CLAIMS, NAMESPACES, SECRETS } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import { isOfKind } from "../../kube/kinds.js";
import { listMetadata } from "../../kube/list.js";
import { CachedObject } from "../cache/cached-object.js";
import type { ChangeSet, Intent, Tie } from "../diff/change-set.js";
import { mustStay } from "../diff/containers.js";
import { writeErrorOf } from "../model/api-errors.js";
import { type WriteError, writeError } from "../model/errors.js";
import { describe, refTo } from "../model/scopes.js";

/** Why this Namespace must wait, if it holds a claim or a Secret that must stay and that the change set does not know. */
export async function checkUnwatched(api: Cluster, set: ChangeSet, intent: Intent): Promise<WriteError | undefined> {
  if (!isOfKind(intent.ref, NAMESPACES)) return undefined;
  const known = new Set(set.changes.map((it) => it.intent?.live?.uid));
  const { id, state } = (intent as Tie).owner;
  const goesWithOwner = ({ marks }: CachedObject): boolean =>
    state !== "living" && marks.length === 1 && marks[0]!.id === id && marks[0]!.value.onRemoval === "delete";
  for (const kind of [CLAIMS, SECRETS]) {
    try {
      for await (const item of listMetadata(api, kind, intent.ref.name)) {
        const live = new CachedObject(item);
        if (known.has(live.uid) || !mustStay(live) || goesWithOwner(live)) continue;
        const message = `it holds ${describe(refTo(api.name, live))}, which must stay; delete that first`;
        return writeError("Unavailable", message, "heldForOthers");
      }
    } catch (error) {
      // The host is not given these rights for this alone.
      if (!hasCode(error, 403)) return writeError("Unavailable", writeErrorOf(error).message);
    }
  }
  return undefined;
}
