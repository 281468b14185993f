import { ageOf, CertificateRequest, decodeBase64, isDnsSubdomain, list, MINUTE } from "reconcilium/sdk";
import { parseCertificateRequest, Plan, Resource, SECOND, toText } from "reconcilium/sdk";
import { ADDRESSES, canonical, objectionTo } from "./names";

const NODE_USER = "system:node:";
const NODE_GROUP = "system:nodes";
const USAGES = ["server auth", "digital signature", "key encipherment"];

export function reconcile(csr: Resource, plan: Plan): void {
  if (csr.condition("Approved").exists || csr.condition("Denied").exists) return;

  // The API server sets these two. All else in a request is its sender's word.
  const user = csr.at(".spec.username").asString();
  if (!user.startsWith(NODE_USER) || !csr.at(".spec.groups").asStrings().includes(NODE_GROUP)) {
    return plan.deny(csr, "NotANode", `${user} is not a node`);
  }
  const request = parseCertificateRequest(toText(decodeBase64(csr.at(".spec.request").asString()).value));
  const problem = request.ok ? problemWith(request.value, user, csr.at(".spec.usages").asStrings()) : request.error;
  if (problem != "") return plan.deny(csr, "InvalidRequest", problem);

  const node = list("v1", "Node")
    .named(user.substring(NODE_USER.length))
    .select(ADDRESSES)
    .select(".metadata.labels")
    .first();
  // A denial is final, and a new kubelet's request can arrive before its Node does.
  if ((!node || node.all(ADDRESSES).length == 0) && ageOf(csr) < MINUTE) {
    return plan.requeueAfter((MINUTE - ageOf(csr)) / SECOND);
  }
  if (!node) return plan.deny(csr, "UnknownNode", `${user} has no Node`);

  const names = request.value.dnsNames.concat(request.value.ipAddresses);
  for (let i = 0; i < names.length; i++) {
    const objection = objectionTo(node, names[i]);
    if (objection != "") return plan.deny(csr, "ForeignName", objection);
  }
  plan.approve(csr, "NamesMatchNode", `every name is ${node.name}'s`);
}

/** What makes it more or less than a kubelet's serving certificate, or "". */
function problemWith(request: CertificateRequest, user: string, usages: string[]): string {
  if (!request.signatureValid) return "its signature is wrong";
  const subject = request.subject;
  if (subject.values("CN").length != 1 || subject.commonName != user) return `its common name must be ${user}`;
  if (subject.organizations.join() != NODE_GROUP) return `its organization must be ${NODE_GROUP}`;
  if (request.isCA || !usages.includes("server auth") || usages.some((usage: string) => !USAGES.includes(usage))) {
    return "its usages must be server auth, and at most digital signature and key encipherment";
  }
  if (request.emailAddresses.length + request.uris.length + request.otherNames.length > 0) {
    return "it may have only DNS names and IP addresses";
  }
  if (request.dnsNames.length + request.ipAddresses.length == 0) return "it has no DNS name or IP address";
  // Each of these would be valid for another node's name, without being equal to it.
  if (request.dnsNames.some((name: string) => !isDnsSubdomain(canonical(name)))) {
    return "a DNS name must be a plain one, with no wildcard";
  }
  return request.ipAddresses.some((ip: string) => ip.startsWith("::ffff:")) ? "an IPv4 address is written as IPv6" : "";
}
