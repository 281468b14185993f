import {
  digest,
  formatYaml,
  generateKey,
  hmac,
  Json,
  jsonLiteral,
  localTime,
  Match,
  NewCertificate,
  nextOccurrence,
  parseCertificateRequest,
  parseCertificates,
  parseLongDuration,
  parseYaml,
  parseYamlDocuments,
  previousOccurrence,
  Regex,
  Result,
  sign,
  toBytes,
  toHex,
  yamlLiteral,
} from "reconcilium/sdk";

export function report<T>(result: Result<T>): Json {
  return result.ok ? Json.object().set("value", result.value) : Json.object().set("error", result.error);
}

/** The ops that use host functions. */
export function runFunction(op: string, a: Json, b: Json): Json {
  const text = a.asString();
  if (op == "regex") return regex(text, b.item(0).asString(), b.item(1).asString());
  if (op == "quote") return report(Regex.compile(`^${Regex.quote(text)}$`).value.test(b.asString()));
  if (op == "next") return report(nextOccurrence(text, b.item(0).asInt(), b.item(1).asString()));
  if (op == "previous") return report(previousOccurrence(text, b.item(0).asInt(), b.item(1).asString()));
  if (op == "localTime") return local(a.asInt(), b.asString());
  if (op == "parseLongDuration") return report(parseLongDuration(text));
  if (op == "parseYaml") return report(parseYaml(text));
  if (op == "parseYamlDocuments") return report(parseYamlDocuments(text));
  if (op == "formatYaml") return report(formatYaml(a));
  if (op == "sign") return hex(sign(text, b.asString(), "sha384"));
  if (op == "issue") return issue(text);
  if (op == "digest") return hex(digest(text, b.asString()));
  if (op == "hmac") return hex(hmac(text, toBytes(b.item(0).asString()), b.item(1).asString()));
  if (op == "certificates") return certificates(text);
  if (op == "request") return request(text);
  if (op == "literals") return literals();
  if (op == "badLiteral") return yamlLiteral("a: [");
  throw new Error("no such op: " + op);
}

function hex(result: Result<Uint8Array>): Json {
  return report(new Result(toHex(result.value), result.error));
}

function regex(pattern: string, text: string, replacement: string): Json {
  const compiled = Regex.compile(pattern);
  const regex = compiled.value;
  if (!compiled.ok)
    return Json.object()
      .set("error", compiled.error)
      .set("test", report(regex.test(text)));
  const first = regex.find(text).value;
  const all = regex.findAll(text).value.map<string>((match: Match): string => match.text);
  return Json.object()
    .set("test", regex.test(text).value)
    .set("found", first.found)
    .set("groups", [first.text, first.group(1), first.group(2), first.named("name")])
    .set("all", all)
    .set("replaced", report(regex.replace(text, replacement)))
    .set("split", regex.split(text).value);
}

function local(millis: i64, zone: string): Json {
  const result = localTime(millis, zone);
  const at = result.value;
  const fields = [at.year, at.month, at.day, at.hour, at.minute, at.second, at.weekday, <i32>at.offset];
  return report(new Result(fields, result.error));
}

function certificates(pem: string): Json {
  const result = parseCertificates(pem);
  const read = Json.array();
  for (let i = 0; i < result.value.length; i++) {
    const certificate = result.value[i];
    const entry = Json.object().set("names", [certificate.subject.commonName, certificate.issuer.commonName]);
    entry.set("validity", [certificate.notBefore, certificate.notAfter]).set("isCA", certificate.isCA);
    read.push(entry.set("serialNumber", certificate.serialNumber).set("fingerprint", certificate.fingerprint));
  }
  return report(new Result(read, result.error));
}

function request(pem: string): Json {
  const result = parseCertificateRequest(pem);
  const request = result.value;
  const fields = Json.object()
    .set("commonName", request.subject.commonName)
    .set("organizations", request.subject.organizations)
    .set("dnsNames", request.dnsNames)
    .set("ipAddresses", request.ipAddresses)
    .set("emailAddresses", request.emailAddresses)
    .set("uris", request.uris)
    .set("otherNames", request.otherNames)
    .set("usages", request.usages)
    .set("isCA", request.isCA)
    .set("extensions", request.extensions)
    .set("key", `${request.keyAlgorithm} ${request.keySize}`)
    .set("signatureValid", request.signatureValid);
  return report(new Result(fields, result.error));
}

function literals(): Json {
  const container = yamlLiteral(`
    name: web
    args: [--port, "80"]
    script: |
      echo é
  `);
  return container.set("resources", jsonLiteral(`{ "limit": 9007199254740993 }`));
}

function issue(request: string): Json {
  const key = generateKey("ed25519").value.privateKey;
  const ca = new NewCertificate(0, 9000).subject("CN", ["ca"]).isCA().selfSign(key).value;
  const asked = parseCertificateRequest(request).value;
  const leaf = new NewCertificate(1000, 2000).subjectAs(asked.subject).forPublicKey(asked.publicKey);
  return report(leaf.dnsNames(["web.example"]).ipAddresses(["10.0.0.1"]).usages(["server auth"]).signWith(key, ca));
}
