// Requests that wait on their issuer's Ready condition, as in cert-manager's issuer-lib. It declares no watch or index.
import { list, Plan, Resource } from "reconcilium/sdk";

const GROUP = "testing.cert-manager.io";
const READY = '.status.conditions[?(@.type=="Ready")]';

export function reconcile(request: Resource, plan: Plan): void {
  const reference = request.at(".spec.issuerRef");
  const named = reference.get("kind").asString();
  const kind = named == "" ? "TestIssuer" : named;
  if (!reference.get("group").is(GROUP) || (kind != "TestIssuer" && kind != "TestClusterIssuer")) return;

  const issuer = list(`${GROUP}/api`, kind)
    .inNamespace(kind == "TestIssuer" ? request.namespace : "")
    .named(reference.get("name").asString())
    .select(`${READY}.status`)
    .select(`${READY}.observedGeneration`)
    .first();
  if (!issuer) plan.status.set("phase", "Pending").set("reason", "IssuerMissing");
  else if (!issuer.at(`${READY}.status`).is("True"))
    plan.status.set("phase", "Pending").set("reason", "IssuerNotReady");
  else plan.status.set("phase", "Signed");
}
