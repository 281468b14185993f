// All that a plugin can import from "reconcilium/sdk". Each comment below is a heading of docs/sdk-assemblyscript.md.

// The call
export { config, now, reconciler } from "./request";
export { log } from "./log";

// Objects and JSON
export { Resource } from "./resource";
export { Json } from "./json/value";
export { JsonType } from "./json/tree";
export { jsonLiteral, yamlLiteral } from "./literals";

// Reading the cluster
export { get, list, Query, Reply } from "./query";
export { outcomes, Outcomes, Outcome } from "./outcomes";

// Planning
export { Plan } from "./plan";
export { Child } from "./child";
export { Patch, Deletion } from "./writes";
export { Metric } from "./metric";
export { setCondition } from "./conditions";

// Outside services
export { httpGet, HttpQuery, HttpResponse, HttpRequest, escapeSegment } from "./http";

// Hooks
export { Admission, UserInfo } from "./admission";
export { Conversion } from "./conversion";

// Parsing what users wrote
export { Result } from "./result";
export { parseJson } from "./json/parse";
export { formatYaml, parseYaml, parseYamlDocuments } from "./yaml";
export { Path } from "./json/path";
export { atPointer, escapePointer } from "./json/pointer";
export { applyJsonPatch, applyMergePatch } from "./json/patch";
export { Selector } from "./selector";
export { Quantity } from "./quantity";
export { Regex, Match } from "./regex";

// Times and schedules
export { nowMillis, ageOf, parseTime, formatTime, parseDuration, parseLongDuration, formatDuration } from "./time";
export { SECOND, MINUTE, HOUR, DAY, WEEK } from "./time";
export { nextOccurrence, previousOccurrence, localTime, LocalTime } from "./schedule";

// Names
export { truncateName, hashedName, shortHash, matchesGlob } from "./names";
export { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "./names";

// Bytes and digests
export { encodeBase64, decodeBase64, toBytes, toText, toHex, randomBytes } from "./bytes";
export { sha256 } from "./sha256";
export { digest, hmac } from "./digest";

// Keys and certificates
export { generateKey, KeyPair, sign, NewCertificate } from "./keys";
export { parseCertificates, Certificate, parseCertificateRequest, CertificateRequest } from "./x509";
export { CertificateFields, DistinguishedName } from "./x509";

// The parts of generated classes
export { View } from "./json/view";
export { ListOf, MapOf } from "./json/typed";
