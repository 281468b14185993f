// Calls the SDK's helpers. Their results go into a child, so a change in any of them would be a write.
import { applyJsonPatch, applyMergePatch, atPointer, escapePointer, Json, JsonType } from "reconcilium/sdk";
import { decodeBase64, encodeBase64, sha256, toBytes, toHex, toText } from "reconcilium/sdk";
import { hashedName, isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "reconcilium/sdk";
import { matchesGlob, parseJson, Path, Quantity, Selector, shortHash, truncateName } from "reconcilium/sdk";
import { DAY, formatDuration, formatTime, HOUR, MINUTE, parseDuration, parseTime, SECOND } from "reconcilium/sdk";

export function helperResults(): Json {
  const document = parseJson('{"a/b":[1,9007199254740993],"team":"red"}').value;
  const operations = parseJson('[{"op":"add","path":"/size","value":2}]').value;
  const results = Json.array();
  results.push(document.type == JsonType.Object);
  results.push(atPointer(document, `/${escapePointer("a/b")}/1`));
  results.push(applyJsonPatch(document, operations).value);
  results.push(applyMergePatch(document, Json.object().set("team", Json.null())));
  results.push(Path.parse(".team").value.first(document));
  results.push(Selector.parse("team in (red,blue)").value.matches(document));
  results.push(toText(decodeBase64(encodeBase64("é")).value));
  results.push(toHex(sha256(toBytes("widget"))));
  results.push(hashedName("widget", "shop/a"));
  results.push(truncateName("long-".repeat(20)));
  results.push(shortHash("widget"));
  results.push(isDnsLabel("a.b") || (isDnsSubdomain("a.b") && isLabelKey("a.b/c") && isLabelValue("c")));
  results.push(matchesGlob("kube-*", "kube-system"));
  results.push(formatTime(parseTime("2024-02-28T23:00:00+01:00").value + DAY + HOUR));
  results.push(formatDuration(parseDuration("1h30m").value + MINUTE + SECOND));
  results.push(Quantity.parse("1.5Gi").value.plus(Quantity.of(1024)).toString());
  return results;
}
