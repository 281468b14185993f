// What an update of a built-in kind may not change. The words are the API server's, since clients decide by them.
import { isObject, jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import type { Kind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { invalidValue, type Cause } from "../../kube/schema.js";
import { valueAt } from "./fields.js";
import { forbiddenValue } from "./status-errors.js";

type Rule = (live: KubeObject, next: KubeObject) => Cause[];

const isChanged = (live: KubeObject, next: KubeObject, field: string): boolean =>
  !jsonEqual(valueAt(live, field), valueAt(next, field));

function immutable(field: string, why = "field is immutable"): Rule {
  return (live, next) => (isChanged(live, next, field) ? [invalidValue(field, valueAt(next, field), why)] : []);
}

const frozenData: Rule = (live, next) =>
  (live.immutable === true ? ["immutable", "data", "binaryData"] : [])
    .filter((field) => isChanged(live, next, field))
    .map((field) => forbiddenValue(field, "field is immutable when `immutable` is set"));

const clusterIp: Rule = (live, next) => {
  const [before, after] = [live, next].map((service) => valueAt(service, "spec.clusterIP"));
  if (!before || !after || before === after) return [];
  return [invalidValue("spec.clusterIPs[0]", [after], "may not change once set")];
};

/** A suspended Job may still be told where to run, and an indexed one may be scaled. */
const job: Rule = (live, next) =>
  [
    ...(valueAt(live, "spec.completionMode") === "Indexed" ? [] : ["spec.completions"]),
    "spec.selector",
    ...(valueAt(live, "spec.suspend") === true ? [] : ["spec.template"]),
    "spec.completionMode",
  ].flatMap((field) => immutable(field)(live, next));

function without(value: Json | undefined, keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(isObject(value) ? value : {}).filter(([key]) => !keys.includes(key)));
}

const STATEFUL_SET_MUTABLE =
  "replicas ordinals template updateStrategy revisionHistoryLimit persistentVolumeClaimRetentionPolicy minReadySeconds";

const statefulSet: Rule = (live, next) => {
  const mutable = STATEFUL_SET_MUTABLE.split(" ");
  if (jsonEqual(without(live.spec, mutable), without(next.spec, mutable))) return [];
  const quoted = mutable.map((field) => `'${field}'`);
  const fields = `${quoted.slice(0, -1).join(", ")} and ${quoted.at(-1)}`;
  return [forbiddenValue("spec", `updates to statefulset spec for fields other than ${fields} are forbidden`)];
};

function fixedPartOfPod({ spec }: KubeObject): JsonObject {
  const fixed = without(spec, ["activeDeadlineSeconds", "tolerations", "schedulingGates"]);
  for (const list of ["containers", "initContainers"]) {
    const containers = fixed[list];
    if (Array.isArray(containers)) fixed[list] = containers.map((container) => without(container, ["image"]));
  }
  return fixed;
}

const pod: Rule = (live, next) => {
  if (jsonEqual(fixedPartOfPod(live), fixedPartOfPod(next))) return [];
  const mutable =
    "`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations`";
  return [forbiddenValue("spec", `pod updates may not change fields other than ${mutable}`)];
};

const selector = immutable("spec.selector");
const roleRef = immutable("roleRef", "cannot change roleRef");

const RULES: Record<string, Rule[]> = {
  ConfigMap: [frozenData],
  CustomResourceDefinition: [immutable("spec.scope")],
  Secret: [immutable("type"), frozenData],
  Service: [clusterIp],
  Pod: [pod],
  RoleBinding: [roleRef],
  ClusterRoleBinding: [roleRef],
  Deployment: [selector],
  DaemonSet: [selector],
  ReplicaSet: [selector],
  StatefulSet: [statefulSet],
  Job: [job],
};

export function immutabilityProblems(kind: Kind, live: KubeObject, next: KubeObject): Cause[] {
  return kind.schema ? [] : (RULES[kind.kind] ?? []).flatMap((rule) => rule(live, next));
}
