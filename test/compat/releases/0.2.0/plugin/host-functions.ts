// Calls the functions that the host lends. Their results go into a child, so a change in any of them would be a write.
import { digest, formatTime, formatYaml, hmac, Json, jsonLiteral, localTime, nextOccurrence } from "reconcilium/sdk";
import { parseCertificateRequest, parseLongDuration, parseTime, parseYaml, parseYamlDocuments } from "reconcilium/sdk";
import { previousOccurrence, Regex, toHex, yamlLiteral } from "reconcilium/sdk";

const REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIHAMHQCAQAwETEPMA0GA1UEAwwGd2lkZ2V0MCowBQYDK2VwAyEARgp8YOOm5XFL
lOtsrMt5fif24Zkf2bWdrkOvRoEgkV+gMDAuBgkqhkiG9w0BCQ4xITAfMB0GA1Ud
EQQWMBSCEndpZGdldC5leGFtcGxlLmNvbTAFBgMrZXADQQCr5zLxkUAahc5QM5ou
1gcIMP88cFTkJvjTc+nA/yvhWGCY5EmE5KTYnn0WHmwxViZs8P0R5d/2RBuJ2Lvj
oHQP
-----END CERTIFICATE REQUEST-----`;

export function hostFunctionResults(): Json {
  const regex = Regex.compile("(?P<team>[a-z]+)-(\\d+)").value;
  const noon = parseTime("2024-07-01T12:00:00Z").value;
  const request = parseCertificateRequest(REQUEST).value;
  const results = Json.array();
  results.push(regex.find("see red-12").value.named("team"));
  results.push(regex.replace("red-12 blue-3", "$2.${team}").value);
  results.push(formatTime(nextOccurrence("*/20 7 * * MON-FRI", noon, "Europe/Berlin").value));
  results.push(formatTime(previousOccurrence("@monthly", noon - 1).value));
  results.push(localTime(noon, "Asia/Kolkata").value.hour);
  results.push(parseYaml("base: &b { enabled: yes, mode: 010 }\ncopy: { <<: *b, mode: 9007199254740993 }").value);
  results.push(parseYamlDocuments("a: 1\n---\n---\nb: 2").value.length);
  results.push(formatYaml(jsonLiteral('{"z":["no","1e3",1.5,null,{}],"a10":"x\\ny\\n","a9":{"k":"a: b"}}')).value);
  results.push(formatYaml(Json.object().set("long", "word ".repeat(30) + "end")).value);
  results.push(yamlLiteral("[web, { port: 80 }]"));
  results.push(`${request.subject.commonName} ${request.dnsNames.join(",")} ${request.signatureValid}`);
  results.push(toHex(digest("sha1", "widget").value));
  results.push(toHex(hmac("sha256", "key", "widget").value));
  results.push(parseLongDuration("1w2d").value);
  return results;
}
