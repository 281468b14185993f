// Karmada's annotation is Go's JSON for its own types, so the order of the fields and what is left out both matter.
import { Json } from "reconcilium/sdk";
import { goJson } from "./go-json";
import { valueOf } from "./overriders";
import { Rule } from "./rules";

/** The applied rules, by policy name rather than in the order in which they ran. */
export function appliedOverrides(rules: Rule[]): string {
  const policies = rules.map<string>((rule) => rule.policy).sort();
  const items = Json.array();
  for (let p = 0; p < policies.length; p++) {
    if (p > 0 && policies[p] == policies[p - 1]) continue;
    for (let r = 0; r < rules.length; r++) {
      if (rules[r].policy != policies[p]) continue;
      items.push(Json.object().set("policyName", policies[p]).set("overriders", overridersRecord(rules[r].overriders)));
    }
  }
  return goJson(items);
}

function overridersRecord(overriders: Json): Json {
  const record = Json.object();
  copyList(record, overriders, "plaintext", (entry) => pick(entry, "path", "operator").set("value", valueOf(entry)));
  copyList(record, overriders, "imageOverrider", (entry) =>
    withValue(pick(entry, "predicate", "component", "operator"), entry),
  );
  copyList(record, overriders, "commandOverrider", commandRecord);
  copyList(record, overriders, "argsOverrider", commandRecord);
  copyList(record, overriders, "labelsOverrider", mapRecord);
  copyList(record, overriders, "annotationsOverrider", mapRecord);
  copyList(record, overriders, "fieldOverrider", fieldRecord);
  return record;
}

function commandRecord(entry: Json): Json {
  return withValue(pick(entry, "containerName", "operator"), entry);
}

function mapRecord(entry: Json): Json {
  return pick(entry, "operator", "value");
}

function fieldRecord(entry: Json): Json {
  const record = pick(entry, "fieldPath");
  copyList(record, entry, "json", operationRecord);
  copyList(record, entry, "yaml", operationRecord);
  return record;
}

function operationRecord(entry: Json): Json {
  return pick(entry, "subPath", "operator").set("value", valueOf(entry));
}

/** An empty list is left out. */
function copyList(record: Json, source: Json, key: string, recordOf: (entry: Json) => Json): void {
  const entries = source.get(key).items();
  for (let i = 0; i < entries.length; i++) record.get(key).push(recordOf(entries[i]));
}

/** An empty string or list is left out. */
function withValue(record: Json, entry: Json): Json {
  const value = entry.get("value");
  return value.length > 0 || value.asString() != "" ? record.set("value", value) : record;
}

function pick(entry: Json, first: string, second: string = "", third: string = ""): Json {
  const record = Json.object();
  const keys = [first, second, third];
  for (let i = 0; i < keys.length; i++) record.set(keys[i], entry.get(keys[i]).sorted());
  return record;
}
