// What a write through `status`, `approval` or `resize` may change. `scale` and `eviction` have files of their own.
import { jsonEqual, type JsonObject } from "../../base/json.js";
import type { Kind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { invalidValue, requiredValue, type Cause } from "../../kube/schema.js";
import { itemsAt } from "./fields.js";
import { forbiddenValue } from "./status-errors.js";

const DECISIONS = ["Approved", "Denied"];
const CONDITIONS = "status.conditions";

const isCertificateRequest = (kind: Kind): boolean => !kind.schema && kind.kind === "CertificateSigningRequest";
export const isPod = (kind: Kind): boolean => !kind.schema && kind.kind === "Pod";

export const writesStatus = (subresource: string | undefined): boolean =>
  subresource === "status" || subresource === "approval";

export function hasSubresource(kind: Kind, subresource: string): boolean {
  if (subresource === "approval") return isCertificateRequest(kind);
  return subresource === "resize" ? isPod(kind) : subresource === "status" && kind.hasStatus;
}

function resizedSpec(live: KubeObject, given: KubeObject): JsonObject {
  const spec = { ...(live.spec as JsonObject) };
  for (const list of ["containers", "initContainers"].filter((key) => spec[key])) {
    spec[list] = itemsAt(live.spec, list).map((container) => {
      const { resources, resizePolicy } = itemsAt(given.spec, list).find(({ name }) => name === container.name) ?? {};
      return { ...container, resources, resizePolicy };
    });
  }
  return spec;
}

/** The live object with what this endpoint takes from the given one. It drops the rest without a word. */
export function accepted(kind: Kind, subresource: string | undefined, live: KubeObject, given: KubeObject): KubeObject {
  const rest = { ...live, metadata: { ...live.metadata, managedFields: given.metadata.managedFields } };
  switch (subresource) {
    case "status":
      return { ...rest, status: given.status };
    case "approval":
      return { ...rest, status: { ...(live.status as JsonObject), conditions: itemsAt(given, CONDITIONS) } };
    case "resize":
      return { ...rest, spec: resizedSpec(live, given) };
    default:
      return { ...given, ...(kind.hasStatus && { status: live.status }) };
  }
}

/** Only `approval` decides a certificate request, and nothing takes a decision back. */
function* decisionProblems(subresource: string, live: KubeObject, next: KubeObject): Iterable<Cause> {
  const [before, after] = [itemsAt(live, CONDITIONS), itemsAt(next, CONDITIONS)];
  const has = (conditions: JsonObject[], wanted: string): boolean => conditions.some(({ type }) => type === wanted);
  for (const [index, { type, status }] of after.entries()) {
    const field = `${CONDITIONS}[${index}].status`;
    if (!status) yield requiredValue(field);
    else if (DECISIONS.includes(type as string) && status !== "True") {
      const message = `Unsupported value: ${JSON.stringify(status)}: supported values: "True"`;
      yield { reason: "FieldValueNotSupported", field, message };
    }
  }
  if (DECISIONS.every((type) => has(after, type))) {
    yield invalidValue(CONDITIONS, "Denied", "Approved and Denied conditions are mutually exclusive");
  }
  for (const type of DECISIONS) {
    const refusal = (verb: string): Cause =>
      forbiddenValue(CONDITIONS, `updates may not ${verb} a condition of type "${type}"`);
    if (has(before, type) && !has(after, type)) yield refusal("remove");
    if (!has(before, type) && has(after, type) && subresource !== "approval") yield refusal("add");
  }
}

function qosClassOf(pod: KubeObject): string {
  const amounts = [...itemsAt(pod.spec, "containers"), ...itemsAt(pod.spec, "initContainers")].flatMap((container) => {
    const { requests, limits } = (container.resources ?? {}) as Record<string, JsonObject | undefined>;
    return ["cpu", "memory"].map((name) => ({ limit: limits?.[name], request: requests?.[name] ?? limits?.[name] }));
  });
  if (amounts.every(({ request }) => request === undefined)) return "BestEffort";
  const isGuaranteed = amounts.every(({ limit, request }) => limit !== undefined && jsonEqual(limit, request));
  return isGuaranteed ? "Guaranteed" : "Burstable";
}

export function* subresourceProblems(
  kind: Kind,
  subresource: string,
  live: KubeObject,
  next: KubeObject,
): Iterable<Cause> {
  if (isCertificateRequest(kind)) yield* decisionProblems(subresource, live, next);
  if (subresource === "resize" && qosClassOf(live) !== qosClassOf(next)) {
    yield invalidValue("spec", qosClassOf(live), "Pod QOS Class may not change as a result of resizing");
  }
}
