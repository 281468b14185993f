import { Json, matchesGlob, Resource } from "reconcilium/sdk";
import { Manifest } from "./manifest";

/** Whether the object stays once the work no longer has it. */
export function isOrphaned(work: Resource, manifest: Manifest): bool {
  const option = work.at(".spec.deleteOption");
  if (!option.get("propagationPolicy").is("SelectivelyOrphan")) return option.get("propagationPolicy").is("Orphan");
  const rules = option.at(".selectivelyOrphans.orphaningRules").items();
  for (let i = 0; i < rules.length; i++)
    if (identifies(rules[i], manifest, (rule, value) => rule == value)) return true;
  return false;
}

/** A setting from the first entry of `manifestConfigs` that is for this manifest and has it. */
export function settingFor(work: Resource, manifest: Manifest, setting: string): Json {
  const configs = work.get("spec").get("manifestConfigs").items();
  for (let i = 0; i < configs.length; i++) {
    const value = configs[i].get(setting);
    const isSet = value.isObject || value.length > 0;
    if (isSet && identifies(configs[i].get("resourceIdentifier"), manifest, matchesGlob)) return value;
  }
  return Json.missing();
}

function identifies(identifier: Json, manifest: Manifest, matches: (pattern: string, value: string) => bool): bool {
  return (
    identifier.get("group").asString() == manifest.group &&
    identifier.get("resource").asString() == manifest.resource &&
    matches(identifier.get("namespace").asString(), manifest.object.namespace) &&
    matches(identifier.get("name").asString(), manifest.object.name)
  );
}
