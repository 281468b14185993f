import { list, Plan, Resource } from "reconcilium/sdk";
import { findTargets, Targets } from "./targets";

const MIRROR = "reconcilium.dev/mirror";
const MIRROR_TO = "reconcilium.dev/mirror-to";

export function reconcile(source: Resource, plan: Plan): void {
  if (source.label(MIRROR) != "true") return;
  if (source.get("type").is("kubernetes.io/service-account-token")) {
    plan.prune();
    return plan.warning("NotMirrored", "a service account's token is valid only beside its account");
  }
  const namespaces = list("v1", "Namespace").select(".metadata.deletionTimestamp").all();
  const names = namespaces.map<string>((namespace: Resource) => namespace.name);
  const targets = findTargets(source.annotation(MIRROR_TO), names);
  if (!targets.ok) {
    plan.leaveChildrenAlone();
    return plan.warning("InvalidPattern", `the copies are left as they are: ${MIRROR_TO}: ${targets.error}`);
  }

  // Labels and annotations stay behind: they tell tools such as Helm and Argo CD that an object is theirs.
  const copy = Resource.create("v1", source.kind, source.name);
  copy.json.set("type", source.get("type")).set("data", source.get("data")).set("binaryData", source.get("binaryData"));
  const wanted: string[] = [];
  for (let i = 0; i < names.length; i++) {
    const isOpen = names[i] != source.namespace && !namespaces[i].terminating;
    if (isOpen && targets.value.matched.has(names[i])) wanted.push(names[i]);
  }
  // A Secret's type cannot change in place.
  plan.own(copy).inNamespaces(wanted).recreate();
  if (targets.value.doubts.length > 0) keepOtherCopies(source, targets.value, plan);
}

/** An entry that matches nothing may be a slip for one that did. These copies get no new content, in case it is not. */
function keepOtherCopies(source: Resource, targets: Targets, plan: Plan): void {
  const copies = list("v1", source.kind).owned().named(source.name).select(".metadata.name").all();
  const kept: string[] = [];
  for (let i = 0; i < copies.length; i++) {
    if (targets.matched.has(copies[i].namespace)) continue;
    plan.keep(copies[i]);
    kept.push(copies[i].namespace);
  }
  const effect = kept.length > 0 ? `; until you correct or remove that, copies stay as they are in ${some(kept)}` : "";
  plan.warning("UnmatchedEntry", `${MIRROR_TO}: ${some(targets.doubts)}${effect}`);
}

function some(texts: string[]): string {
  return texts.slice(0, 5).join(", ") + (texts.length > 5 ? ` and ${texts.length - 5} more` : "");
}
