// Every change that cannot be undone passes here. No other file builds a request that deletes a user's object.
import { asDryRun, type ClusterRequest } from "../../kube/request.js";
import type { ChangeSet, Intent, Result, Target, Write } from "../diff/change-set.js";
import type { OutcomeReason } from "../model/abi.js";
import { type WriteError, writeError } from "../model/errors.js";
import { identityOf } from "../model/scopes.js";
import type { Deletion } from "./deletion-policy.js";

/** What has come of a change set's earlier phases. */
export interface Progress {
  results: Result[];
  /** Some of its requests to outside services have yet to succeed. */
  requestsPending: boolean;
}

/** Gives the request that sends this delete, or why it may not go now. */
export type Gate = (intent: Intent, write: Write, progress: Progress) => Promise<ClusterRequest | WriteError>;

/** What the gate asks about a delete that its own rules allow. */
export interface Limit {
  admit(deletion: Deletion): Promise<WriteError | undefined>;
  /** The delete is still wanted, though it cannot be asked for yet. */
  keep(uid: string): void;
}

const WAITS = writeError("Unavailable", "it waits for the plan's other writes to succeed", "waits");

/** A last write that may yet go through keeps the finalizer on. */
const PENDING: OutcomeReason[] = ["Unavailable", "Forbidden", "DisruptionBudget", "DeletionsHeld"];

export function deleteRequest(
  { resource, ref }: Pick<Target, "resource" | "ref">,
  { action, body }: Write,
): ClusterRequest {
  const { namespace, name } = ref;
  if (action !== "evict") return { method: "DELETE", resource, namespace, name, body };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name }, deleteOptions: body };
  // The server asks a refused client to wait ten seconds, which the queue does better than a worker.
  return { method: "POST", resource, namespace, name, subresource: "eviction", body: eviction, retries: 0 };
}

/** A plan's deletes wait for its other writes, since one of those may be the copy of what is to be deleted. */
function deletesMustWait({ changes, state }: ChangeSet, { results, requestsPending }: Progress): boolean {
  const targets = new Set(
    changes.flatMap(({ step, intent }) => (step === "delete" && intent?.live ? intent.identity : [])),
  );
  const blocks = ({ change: { step, ref }, error }: Result): boolean => {
    if (!error || !["child", "status", "patch"].includes(step)) return false;
    // Such a child can only be made after the delete.
    if (error.reason === "NotOwned" && targets.has(identityOf(ref))) return false;
    // A write that will never succeed must not keep the finalizer on for good.
    return state === "living" || PENDING.includes(error.reason);
  };
  return requestsPending || results.some(blocks);
}

export function gateFor(set: ChangeSet, limit: Limit): Gate {
  let waits: boolean | undefined;
  return async (intent, write, progress) => {
    const { uid } = intent.live!;
    if (intent.step === "delete" && (waits ??= deletesMustWait(set, progress))) return (limit.keep(uid), WAITS);
    return (await limit.admit({ ref: intent.ref, uid })) ?? deleteRequest(intent, write);
  };
}

/** A dry run shows the deletes that would follow, also where its own writes cannot succeed. */
export const dryRunGate: Gate = async (intent, write) => asDryRun(deleteRequest(intent, write));

/** Whether a terminating owner's cleanup is done, so that its finalizer may come off. */
export function isCleanedUp({ results, requestsPending }: Progress): boolean {
  const isDone = ({ change: { intent, step }, live, error }: Result): boolean => {
    // A child that is terminating is still waited for.
    if (intent?.step === "prune") return !error && !live?.ownedBy(intent.owner.id);
    if (!error) return true;
    return error.cause !== "stale" && step !== "orphan" && (step === "status" || !PENDING.includes(error.reason));
  };
  return !requestsPending && results.every(isDone);
}

/** For a change set that should hold no delete. */
export const closedGate: Gate = async () => writeError("Invalid", "nothing may be deleted here");
