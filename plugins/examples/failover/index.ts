import { list, targetOf, tryHttpGet, type Plan } from "reconcilium/plugin";
import type { Pod, StatefulSet } from "reconcilium/plugin/kinds";

const POLL_SECONDS = 3;
// Longer than a poll, so that the replicas are compared by what they said after the primary had gone.
const GRACE_SECONDS = 2 * POLL_SECONDS;
const SINCE = "example.com/no-primary-since";
const CHOSEN = "example.com/promoting";

interface Member {
  pod: { namespace: string; name: string };
  uid: string;
  isReady: boolean;
  /** Absent if the Pod did not answer. */
  role?: "primary" | "replica";
  /** How much of the log it has, in bytes. */
  position: number;
}

function ask({ metadata, status }: Pod): Member {
  const pod = { namespace: metadata.namespace!, name: metadata.name };
  const isReady = status?.conditions?.some((it) => it.type === "Ready" && it.status === "True") ?? false;
  const silent = { pod, uid: metadata.uid!, isReady, position: 0 };
  const reply = tryHttpGet("db", "/status", { pod, maxAge: POLL_SECONDS });
  if ("error" in reply || reply.status !== 200) return silent;
  try {
    const { role, position } = JSON.parse(reply.body!);
    return ["primary", "replica"].includes(role) && Number.isFinite(position) ? { ...silent, role, position } : silent;
  } catch {
    return silent;
  }
}

const warning = (reason: string, message: string): Plan["events"] => [{ type: "Warning", reason, message }];

/** Keeps what later calls must know, also after a restart. Null removes an annotation. */
function remember(set: StatefulSet, annotations: Record<string, string | null>): Plan["patches"] {
  return [{ target: targetOf(set), type: "merge", body: { metadata: { annotations } } }];
}

function failOver(set: StatefulSet, members: Member[]): Plan {
  // It may be the primary, and only cut off from us. Promoting another would make two.
  const unknown = members.find(({ role, isReady }) => isReady && !role);
  if (unknown) {
    const events = warning("MemberSilent", `${unknown.pod.name} is ready but does not answer, so none is promoted`);
    return { events, patches: remember(set, { [SINCE]: null }) };
  }
  const replicas = members.filter(({ role }) => role === "replica").sort((a, b) => b.position - a.position);
  if (!replicas[0])
    return { events: warning("NoReplica", "no member answers"), patches: remember(set, { [SINCE]: null }) };

  const { [SINCE]: since = "", [CHOSEN]: uid } = set.metadata.annotations ?? {};
  const secondsLeft = GRACE_SECONDS - (Date.now() - Date.parse(since)) / 1000;
  if (Number.isNaN(secondsLeft)) {
    return { patches: remember(set, { [SINCE]: new Date().toISOString() }), requeueAfter: GRACE_SECONDS };
  }
  if (secondsLeft > 0) return { requeueAfter: Math.min(secondsLeft, GRACE_SECONDS) };

  // A promotion takes a while. The choice is stored before it is acted on, so that no later call makes another.
  const chosen = replicas.find((replica) => replica.uid === uid);
  if (!chosen) return { patches: remember(set, { [CHOSEN]: replicas[0].uid }), requeueAfter: 0 };
  return {
    requests: [{ name: "promote", endpoint: "db", method: "POST", path: "/promote", pod: chosen.pod, repeatAfter: 30 }],
    events: warning("Promoting", `there is no primary, so ${chosen.pod.name} is promoted`),
  };
}

export function reconcile(set: StatefulSet): Plan {
  const query = { namespace: set.metadata.namespace, labelSelector: set.spec?.selector };
  const members = list("v1", "Pod", { ...query, select: [".status.conditions"] }).map(ask);
  const primaries = members.filter(({ role }) => role === "primary");
  const metrics: Plan["metrics"] = [{ name: "primaries", value: primaries.length, help: "Members that are primary." }];
  if (!primaries[0]) return { ...failOver(set, members), metrics };
  if (primaries.length > 1) {
    return { metrics, events: warning("SeveralPrimaries", primaries.map(({ pod }) => pod.name).join(", ")) };
  }
  for (const { pod, position } of members.filter(({ role }) => role === "replica")) {
    // The members are asked at different moments, so a replica can seem to be ahead.
    const value = Math.max(0, primaries[0].position - position);
    metrics.push({ name: "replica_lag_bytes", value, labels: { pod: pod.name }, help: "How far a replica is behind." });
  }
  return { metrics, patches: remember(set, { [SINCE]: null, [CHOSEN]: null }) };
}
