// A Plugin's `spec.endpoints`: where each outside service is, and how the host signs in there.
import { X509Certificate } from "node:crypto";
import { InputError } from "../base/errors.js";
import { member } from "../base/json.js";
import {
  count,
  didYouMean,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  type Place,
  record,
  refine,
  type Shape,
  text,
} from "../base/shape.js";
import { POD } from "../engine/endpoints/pods.js";
import { type Endpoint, usesAccountToken } from "../engine/model/http.js";
import type { AdmissionHook, PluginDefinition, Scope } from "../engine/model/plugin.js";
import { coversKind, overlaps } from "../engine/model/scopes.js";
import { parseLabelSelector } from "../kube/selectors.js";
import { LoadError } from "./load-error.js";
import type { Manifest } from "./manifest.js";
import { namespaceName, objectName } from "./names.js";

export type EndpointSettings = Omit<Endpoint, "name" | "methods" | "sensitive"> & { sensitive?: boolean };

// No message quotes the URL, which may hold a password.
const plainUrl = refine(text, (given) => {
  const url = URL.parse(given);
  if (!url || !/^https?:\/\/[^/\\]/i.test(given))
    throw new InputError("expected a URL that starts with https:// or http://");
  if (url.username || url.password) {
    throw new InputError("a URL may not hold credentials; put them in a Secret, under headersFrom or urlFrom");
  }
  if (/[\s\\]/.test(given)) throw new InputError("a URL may not hold a space or a backslash");
  return given;
});

const baseUrl = refine(plainUrl, (given) => {
  if (!/[?#]/.test(given)) return given;
  throw new InputError("a URL may not have a query or a fragment; one with a key in its query belongs under urlFrom");
});

const PEM_START = "-----BEGIN CERTIFICATE-----";

const certificates = refine(text, (pem) => {
  if (pem.includes("PRIVATE KEY")) throw new InputError("this holds a private key; give only the CA's certificates");
  try {
    // It reads only the first certificate that it finds, so each gets a turn.
    for (const block of pem.slice(pem.indexOf(PEM_START)).split(new RegExp(`(?=${PEM_START})`)))
      new X509Certificate(block);
    return pem;
  } catch {
    throw new InputError(`expected certificates in PEM, from ${PEM_START} on, and not in base64`);
  }
});

const secretFields = { namespace: namespaceName, name: objectName };
const secretRef = record(secretFields);
const word = matching(/^[!-~]+$/, "ASCII text with no space");
const awsName = (example: string): Shape<string> => matching(/^[-a-z0-9]+$/, `a name such as ${example}`);

/** Refuses a map that has more than one of these keys, or none. */
function withOneOf<T>(keys: string[], shape: Shape<T>): Shape<T> {
  return refine(shape, (value) => {
    const given = keys.filter((key) => member(value, key) !== undefined);
    if (given.length === 1) return value;
    throw new InputError(
      given.length > 1 ? `give only one of: ${given.join(", ")}` : `give one of: ${keys.join(", ")}`,
    );
  });
}

const oauth2 = refine(
  record(
    { tokenUrl: plainUrl },
    { scopes: listOf(word), secretRef, clientId: word, tokenExchange: flag, audience: word, parameters: mapOf(text) },
  ),
  (settings) => {
    const { secretRef: secret, clientId, tokenExchange, audience, parameters = {} } = settings;
    if (!secret && !clientId && !tokenExchange) throw new InputError("give one of: secretRef, clientId, tokenExchange");
    if (secret && (tokenExchange || audience)) {
      throw new InputError(
        "audience and tokenExchange are for a sign-in with no secretRef; an API's audience goes under parameters",
      );
    }
    const reserved = Object.keys(parameters).find((name) =>
      /^(grant_type|client_.*|subject_token|password)$/.test(name),
    );
    if (reserved) throw new InputError(`parameters may not set "${reserved}"`);
    return settings;
  },
);

const aws = withOneOf(
  ["secretRef", "roleArn"],
  record(
    { region: awsName("eu-west-1"), service: awsName("s3 or route53") },
    {
      secretRef,
      roleArn: matching(/^arn:\S+$/, "a role's ARN, such as arn:aws:iam::111122223333:role/dns"),
      stsUrl: baseUrl,
    },
  ),
);

const signIns = { oauth2, aws, serviceAccountToken: record({ audience: word }), registry: record({}, { secretRef }) };

const pods = record(
  {
    port: (value, place) =>
      count(value, place) >= 1 && Number(value) < 2 ** 16
        ? Number(value)
        : place.refuse("expected a port, from 1 to 65535"),
    namespace: namespaceName,
  },
  {
    scheme: oneOf("http", "https"),
    labelSelector: refine(text, (selector) => (parseLabelSelector(selector), selector)),
    serverName: objectName,
  },
);

const endpointFields = withOneOf(
  ["url", "urlFrom", "pods"],
  record(
    {},
    {
      url: baseUrl,
      urlFrom: record({ ...secretFields, key: matching(/^[-\w.]+$/, "a Secret's key") }),
      pods,
      headersFrom: secretRef,
      clientCertificateFrom: secretRef,
      auth: withOneOf(Object.keys(signIns), record({}, signIns)),
      caBundle: certificates,
      sensitive: flag,
    },
  ),
);

export const endpointSettings: Shape<Record<string, EndpointSettings>> = mapOf((value, place) => {
  const endpoint = endpointFields(value, place);
  // Its challenge would let a Pod send the host, with the credentials, to any address.
  if (endpoint.pods && endpoint.auth?.registry)
    place.at("auth", "registry").refuse("this needs a url in place of pods");
  const isPlain = endpoint.pods ? endpoint.pods.scheme !== "https" : /^http:/i.test(endpoint.url ?? "");
  const needs = endpoint.pods ? "this needs scheme: https" : "this needs an https:// URL";
  // An issuer of tokens may need them too.
  for (const key of ["caBundle", "clientCertificateFrom"] as const)
    if (isPlain && endpoint[key] && !endpoint.auth) place.at(key).refuse(needs);
  return endpoint;
});

type Powers = Pick<PluginDefinition, "reads" | "serviceAccount"> & { hooks?: AdmissionHook[] };

/** Why a grant cannot work, or is not safe, beside the plugin's other powers. */
function conflictOf(settings: EndpointSettings, { reads, serviceAccount, hooks = [] }: Powers): string | undefined {
  if (usesAccountToken(settings) && !serviceAccount)
    return "it signs in with a token of the plugin's own account, so spec.serviceAccount must name one";
  const { pods: granted, url, urlFrom } = settings;
  const mutating = (scope: Scope): AdmissionHook[] =>
    hooks.filter((hook) => hook.type === "mutate" && coversKind(hook.for, scope) && overlaps(hook.for, scope));
  const [ofSecret] = urlFrom ? mutating({ apiVersion: "v1", kind: "Secret", ...urlFrom }) : [];
  if (ofSecret) return `the module's hook "${ofSecret.name}" may change the Secret that holds its address`;
  if (!granted || url) return undefined;
  if (!reads.some((scope) => coversKind(scope, POD) && overlaps(scope, granted)))
    return `the module's \`reads\` has no Pods in namespace "${granted.namespace}", so it may call none`;
  const hook = mutating({ ...POD, ...granted }).find(({ operations }) => operations.includes("UPDATE"));
  return hook && `the module's hook "${hook.name}" may change a Pod that exists, and so where its address leads`;
}

/** Settings for an endpoint that the module does not name are left out: its next or last version may name it. */
export function grantedEndpoints(
  wanted: NonNullable<Manifest["endpoints"]>,
  settings: Record<string, EndpointSettings>,
  powers: Powers,
  place: Place,
): Endpoint[] {
  return wanted.map(({ name, methods }) => {
    if (Object.hasOwn(settings, name)) {
      const conflict = conflictOf(settings[name]!, powers);
      if (conflict) throw new LoadError("EndpointNotGranted", place.at(name).describe(conflict));
      return { name, methods, sensitive: true, ...settings[name]! };
    }
    const spare = Object.keys(settings).filter((key) => !wanted.some((endpoint) => endpoint.name === key));
    const misspelt = spare.find((key) => didYouMean(key, [name]));
    const problem = misspelt
      ? place.at(misspelt).describe(`the module has no such endpoint${didYouMean(misspelt, [name])}`)
      : place.describe(`the module calls endpoint "${name}"; say where that is, as in ${name}: {url: "https://…"}`);
    throw new LoadError("EndpointNotGranted", problem);
  });
}
