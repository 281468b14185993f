import { applyJsonPatch, atPointer, Json, Path, Plan, Resource, shortHash } from "reconcilium/sdk";
import { Manifest } from "./manifest";

const SPEC_HASH = "open-cluster-management.io/config-spec-hash";
/** The host's limit on `createOnlyPaths`. */
const MOST_IGNORED = 100;

/** Makes the manifest a child in the way that its update strategy says, or sets its problem. */
export function planManifest(manifest: Manifest, plan: Plan): void {
  const strategy = manifest.strategy;
  const type = strategy.get("type").asString("Update");
  const orphaned = manifest.orphaned;
  if (type == "ReadOnly" || manifest.finished) {
    plan.keep(manifest.object).orphanOnRemoval(orphaned);
    return;
  }

  const content = new Content(manifest.object, type == "CreateOnly");
  let force = true;
  if (type == "ServerSideApply") {
    force = strategy.at(".serverSideApply.force").asBool();
    manifest.problem = content.ignore(strategy.at(".serverSideApply.ignoreFields").items(), manifest);
    if (manifest.problem != "") manifest.problemReason = "AppliedManifestSSAIgnoreFieldError";
  } else if (type == "Update" || type == "CreateOnly") content.object.metadata.remove("ownerReferences");
  else manifest.problem = `"${type}" is not an update strategy`;
  if (manifest.problem != "") return;
  const child = plan.own(content.object).adopt().shared().force(force).orphanOnRemoval(orphaned);
  child.createOnly(content.createOnly).createOnlyPaths(content.ignoredPaths);
}

/** What is sent for a manifest, and whether an object that exists is left as it is. */
class Content {
  readonly object: Resource;
  readonly ignoredPaths: string[] = [];

  constructor(
    manifest: Resource,
    public createOnly: bool,
  ) {
    this.object = manifest.copy();
    dropUnsendableKeys(this.object.labels);
    dropUnsendableKeys(this.object.annotations);
  }

  /** With `ignoreFields`, the object is applied again only when the manifest changes. Gives a problem, or "". */
  ignore(rules: Json[], manifest: Manifest): string {
    if (rules.length == 0) return "";
    let reduced = this.object.json.copy();
    for (let i = 0; i < rules.length; i++) {
      if (rules[i].get("condition").is("OnSpokeChange")) continue;
      if (rules[i].get("jqPathExpressions").length > 0) return "jqPathExpressions are not supported";
      const paths = rules[i].get("jsonPaths").asStrings();
      for (let p = 0; p < paths.length; p++) {
        const path = Path.parse(paths[p]);
        if (!path.ok) return path.error;
        path.value.set(reduced, Json.missing());
        this.ignoredPaths.push(paths[p]);
      }
      const pointers = rules[i].get("jsonPointers").asStrings();
      for (let p = 0; p < pointers.length; p++) {
        if (!pointers[p].startsWith("/")) return `"${pointers[p]}" is not a JSON pointer`;
        reduced = without(reduced, pointers[p]);
        this.ignoredPaths.push(pathOf(pointers[p], this.object.json));
      }
    }
    if (this.ignoredPaths.length > MOST_IGNORED) return `ignoreFields may name at most ${MOST_IGNORED} paths`;
    const rest = new Resource(reduced);
    const whole = this.object;
    if (
      rest.apiVersion != whole.apiVersion ||
      rest.kind != whole.kind ||
      rest.name != whole.name ||
      rest.namespace != whole.namespace
    ) {
      return "ignoreFields may not take away the object's identity";
    }
    if (whole.annotations.exists && !whole.annotations.isObject && !whole.annotations.isNull)
      return "annotations must be a map";

    const hash = shortHash(reduced.sorted().toString(), 32);
    const reply = manifest.query().select(`.metadata.annotations['${SPEC_HASH}']`).optional();
    if (!reply.known) return reply.error;
    const live = reply.first;
    // The host keeps the keys of a Secret that was created under `createOnly`, even once its manifest drops them.
    this.createOnly = live ? live.annotation(SPEC_HASH) == hash : this.object.kind != "Secret";
    this.object.annotations.set(SPEC_HASH, hash);
    return "";
  }
}

function without(document: Json, pointer: string): Json {
  if (!atPointer(document, pointer).exists) return document;
  return applyJsonPatch(document, Json.array().push(Json.object().set("op", "remove").set("path", pointer))).value;
}

/** Only the document can tell a position in a list from a key that is a number. */
function pathOf(pointer: string, document: Json): string {
  const tokens = pointer.split("/");
  let path = "";
  for (let i = 1; i < tokens.length; i++) {
    const inList = atPointer(document, tokens.slice(0, i).join("/")).isArray && Path.parse(`[${tokens[i]}]`).ok;
    const key = tokens[i].replaceAll("~1", "/").replaceAll("~0", "~");
    path += inList ? `[${key}]` : `['${key.replaceAll("\\", "\\\\").replaceAll("'", "\\'")}']`;
  }
  return path;
}

/** `key-` is OCM's way to ask for a key's removal. The host's marks come with a manifest that was exported. */
function dropUnsendableKeys(map: Json): void {
  const keys = map.keys();
  for (let i = 0; i < keys.length; i++) {
    if (keys[i].endsWith("-") || keys[i].startsWith("owner.reconcilium.dev/")) map.remove(keys[i]);
  }
}
