// The SDK's whole surface. A plugin's index.ts imports it as "reconcilium/sdk" and exports
//
//   export function reconcile(object: Resource, plan: Plan): void
//
// or one such function for each reconciler in plugin.yaml, named after it: `config-map` calls `configMap` or
// `reconcileConfigMap`. Each call starts afresh, reads what it needs, and says in the plan what should be true.

// The call: the Plugin's config, the reconciler's name and the time.
export { config, now, reconciler } from "./request";
export { log } from "./log";

// Objects: Resource.create(…), name, namespace, labels, terminating, get(key), at(path), set(key, value).
export { Resource } from "./resource";

// Reading, which is also subscribing: list("v1", "Namespace").labelled("team").select(".metadata.labels").all().
export { get, list, Query, Reply } from "./query";
export { escapeSegment, httpGet, HttpQuery, HttpResponse } from "./http";
export { Outcome, Outcomes, outcomes } from "./outcomes";

// Deciding: own, keep, status, condition, apply, mergePatch, scale, delete, request, event, error, requeueAfter, hold.
// A child that the plan does not name is removed, unless it says leaveChildrenAlone() or has an error.
export { Plan } from "./plan";
export { Child } from "./child";
export { Deletion, Patch } from "./writes";
export { HttpRequest } from "./http";
export { Metric } from "./metric";
export { setCondition } from "./conditions";

// Hooks edit the object in place: (object: Resource, admission: Admission) and (object: Resource, conversion: Conversion).
export { Admission, UserInfo } from "./admission";
export { Conversion } from "./conversion";

// JSON: lazy and lossless. What you get is live, what you set is copied, and what is not there is missing.
export { Json } from "./json/value";
export { JsonType } from "./json/tree";
export { jsonLiteral, yamlLiteral } from "./literals";

// What `reconcilium generate` builds its classes from.
export { View } from "./json/view";
export { ListOf, MapOf } from "./json/typed";

// Input that users wrote. Nothing here aborts: a Result has `ok`, `value` and `error`.
export { Result } from "./result";
export { parseJson } from "./json/parse";
export { Path } from "./json/path";
export { atPointer, escapePointer } from "./json/pointer";
export { applyJsonPatch, applyMergePatch } from "./json/patch";
export { Selector } from "./selector";

// Functions that the host lends. Each gives a Result too.
export { Match, Regex } from "./regex";
export { LocalTime, localTime, nextOccurrence, previousOccurrence } from "./schedule";
export { formatYaml, parseYaml, parseYamlDocuments } from "./yaml";
export { Certificate, CertificateRequest, DistinguishedName, parseCertificateRequest, parseCertificates } from "./x509";
export { digest, hmac } from "./digest";
export { generateKey, KeyPair, NewCertificate, sign } from "./keys";

// Bytes and names.
export { decodeBase64, encodeBase64, randomBytes, toBytes, toHex, toText } from "./bytes";
export { sha256 } from "./sha256";
export { hashedName, matchesGlob, shortHash, truncateName } from "./names";
export { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "./names";

// Times and durations, in milliseconds, and quantities.
export { DAY, HOUR, MINUTE, SECOND, WEEK } from "./time";
export { ageOf, formatDuration, formatTime, nowMillis, parseDuration, parseLongDuration, parseTime } from "./time";
export { Quantity } from "./quantity";
