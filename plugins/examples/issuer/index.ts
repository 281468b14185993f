import { callHost, conditions, decodeBase64, encodeBase64, get, parseDuration } from "reconcilium/plugin";
import type { Certificate, Condition, Plan, Resource } from "reconcilium/plugin";

// A client's clock may be behind ours.
const BACKDATED_MS = 60_000;
const DEFAULT_USAGES = ["digital signature", "key encipherment"];

type Authority = { key: string; chain: Certificate[]; root: string };

/** The issuer's CA, or why it cannot sign. Reading the Secret is what wakes the plugin when that appears or changes. */
function authorityOf({ spec: { secretName } }: Resource): Authority | string {
  const data = get("v1", "Secret", secretName)?.data;
  if (!data) return `there is no Secret "${secretName}" of the type kubernetes.io/tls`;
  try {
    const [key, pem] = [decodeBase64(data["tls.key"] ?? ""), decodeBase64(data["tls.crt"] ?? "")];
    const chain = callHost("x509.certificates", { pem });
    const { publicKey, notBefore, notAfter } = chain[0]!;
    if (notAfter <= Date.now()) throw new Error("its certificate has expired");
    // A trial, so that a fault of the CA's is never taken for a request's.
    callHost("x509.issue", { key, issuer: pem, publicKey, subject: { CN: "trial" }, notBefore, notAfter });
    return { key, chain, root: data["ca.crt"] || encodeBase64(chain.at(-1)!.pem) };
  } catch (error) {
    return `the Secret "${secretName}" cannot be used: ${(error as Error).message}`;
  }
}

export function issuer(object: Resource): Plan {
  const ca = authorityOf(object);
  const ready = (status: boolean, reason: string, message: string): Plan => ({
    status: { conditions: conditions(object, { type: "Ready", status, reason, message }) },
  });
  if (typeof ca === "string") return ready(false, "Pending", ca);
  const secondsLeft = (ca.chain[0]!.notAfter - Date.now()) / 1000;
  return { ...ready(true, "Checked", "the CA can sign"), requeueAfter: Math.min(secondsLeft, 86_400) };
}

/** The certificate and its intermediates. Throws where the request can never be signed. */
function sign({ spec }: Resource, { key, chain }: Authority): string {
  const request = decodeBase64(spec.request);
  const { subject, dnsNames, ipAddresses, emailAddresses, uris, otherNames } = callHost("x509.request", {
    pem: request,
  });
  if (otherNames.length > 0) throw new Error(`a name of the type ${otherNames[0]} cannot be signed`);
  const leaf = callHost("x509.issue", {
    key,
    issuer: chain[0]!.pem,
    request,
    ...{ subject, dnsNames, ipAddresses, emailAddresses, uris },
    usages: spec.usages?.length ? spec.usages : DEFAULT_USAGES,
    isCA: spec.isCA,
    notBefore: Date.now() - BACKDATED_MS,
    // cert-manager renews by this time, so it must not be after the chain has expired.
    notAfter: Math.min(Date.now() + parseDuration(spec.duration ?? "2160h"), chain[0]!.notAfter),
  });
  const intermediates = chain.filter((it) => JSON.stringify(it.subject) !== JSON.stringify(it.issuer));
  return leaf + intermediates.map(({ pem }) => pem).join("");
}

function report(object: Resource, reason: string, message: string, fields?: object): Plan {
  const ready = { type: "Ready", status: reason === "Issued", reason, message, observedGeneration: false as const };
  const hasFailed = reason === "Denied" || reason === "Failed";
  const failureTime = hasFailed ? `${new Date().toISOString().slice(0, 19)}Z` : undefined;
  return {
    status: { ...fields, failureTime, conditions: conditions(object, ready) },
    events: [{ type: hasFailed ? "Warning" : "Normal", reason, message }],
  };
}

export function request(object: Resource): Plan | undefined {
  const { group, kind, name } = object.spec.issuerRef;
  const condition = (type: string): Condition | undefined =>
    object.status?.conditions?.find((it: Condition) => it.type === type);
  // A request is decided once. To try again, cert-manager makes another.
  const isDecided = ["Issued", "Denied", "Failed"].includes(condition("Ready")?.reason ?? "");
  if (group !== "example.com" || kind !== "CAIssuer" || isDecided) return;
  if (condition("Denied")?.status === "True") return report(object, "Denied", "an approver denied the request");
  if (condition("Approved")?.status !== "True") return;

  const found = get("example.com/v1", "CAIssuer", name);
  const ca = found ? authorityOf(found) : `there is no CAIssuer "${name}"`;
  if (typeof ca === "string") return report(object, "Pending", ca);
  try {
    return report(object, "Issued", `signed by CAIssuer "${name}"`, {
      certificate: encodeBase64(sign(object, ca)),
      ca: ca.root,
    });
  } catch (error) {
    return report(object, "Failed", (error as Error).message);
  }
}
