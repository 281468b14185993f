// What only the server can say of a write, and only at the moment of sending it.
import { hasCode } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import { userOf } from "../auth/accounts.js";
import type { ClusterContext } from "../context/cluster-context.js";
import type { ChangeSet, Subject, Target, Write } from "../diff/change-set.js";
import { lostReference } from "../diff/child.js";
import { writeErrorOf } from "../model/api-errors.js";
import { StaleObject, type WriteError, writeError } from "../model/errors.js";
import type { ServiceAccount } from "../model/plugin.js";
import type { Executor } from "./execute.js";
import { patchRequest, type Writer } from "./writer.js";

/**
 * The permission to write a role is not the permission to put anything in it, and no review can tell.
 * So a write to an RBAC kind is tried first as the executor, as a dry run. The answer is never cached.
 */
async function escalation(
  writer: Writer,
  target: Target,
  write: Write,
  executor: ServiceAccount,
): Promise<WriteError | undefined> {
  const { resource, ref } = target;
  let request = patchRequest(target, write, true);
  if (write.action !== "patch") {
    const object = write.body as KubeObject;
    const { annotations, labels, name, namespace } = object.metadata;
    const body = { ...object, metadata: { annotations, labels, name, namespace } };
    request = { method: "POST", resource, namespace: ref.namespace, body };
  }
  try {
    return void (await writer.dryRun(target, request, userOf(executor)));
  } catch (error) {
    if (hasCode(error, 409) && error.reason === "AlreadyExists") return undefined;
    if (!hasCode(error, 403) || /cannot impersonate/.test(error.message)) return writeErrorOf(error);
    return writeError("Escalation", error.message);
  }
}

/** Rejects with StaleObject if the owner's deletion has begun. */
function confirmAlive({ resource, ref, live }: Subject, { cache }: ClusterContext): Promise<WriteError | undefined> {
  return cache.fetch(resource, ref, live).then((now) => {
    if (!now || now.terminating || now.uid !== live!.uid) throw new StaleObject();
    return undefined;
  }, writeErrorOf);
}

/** `self` is the reconciled object, and `cluster` its cluster. */
export function checksFor(
  { executor, state }: ChangeSet,
  writer: Writer,
  self: Subject,
  cluster: ClusterContext,
): Executor["check"] {
  let alive: Promise<WriteError | undefined> | undefined;
  return (intent, live, write) => {
    const grants =
      intent.resource.group === "rbac.authorization.k8s.io" && (write.action === "patch" || write.type === "apply");
    const check = (): Promise<WriteError | undefined> | undefined =>
      executor && grants && write.action !== "status" ? escalation(writer, intent, write, executor) : undefined;
    // The garbage collector's work on a child can be seen before its owner's deletion is, and must not be undone.
    const isAtStake = intent.step === "child" || (write.type === "delete" && "owner" in intent);
    if (!isAtStake || state !== "living" || !lostReference(intent, live)) return check();
    return (alive ??= confirmAlive(self, cluster)).then((error) => error ?? check());
  };
}
