import { Json, Path, Resource } from "reconcilium/sdk";
import { Manifest } from "./manifest";

/** The values that a manifest's `feedbackRules` ask for. One that fails does not stop the others. */
export class Feedback {
  readonly values: Json = Json.array();
  readonly errors: string[] = [];
  private names: Set<string> = new Set<string>();

  constructor(private live: Resource) {}

  collect(manifest: Manifest, rules: Json[]): void {
    for (let r = 0; r < rules.length; r++) {
      if (rules[r].get("type").is("WellKnownStatus")) {
        this.addWellKnown();
        continue;
      }
      const entries = rules[r].get("jsonPaths").items();
      for (let i = 0; i < entries.length; i++) {
        const name = entries[i].get("name").asString();
        const version = entries[i].get("version").asString();
        if (version == "" || version == manifest.version) this.add(name, entries[i].get("path").asString());
        else this.errors.push(`${name} is for version ${version}, but the manifest is ${manifest.version}`);
      }
    }
  }

  private addWellKnown(): void {
    const type = `${this.live.apiVersion} ${this.live.kind}`;
    if (type == "apps/v1 Deployment") {
      this.add("ReadyReplicas", ".status.readyReplicas");
      this.add("Replicas", ".status.replicas");
      this.add("AvailableReplicas", ".status.availableReplicas");
    } else if (type == "apps/v1 DaemonSet") {
      this.add("NumberReady", ".status.numberReady");
      this.add("DesiredNumberScheduled", ".status.desiredNumberScheduled");
      this.add("NumberAvailable", ".status.numberAvailable");
    } else if (type == "batch/v1 Job") {
      this.add("JobComplete", '.status.conditions[?(@.type=="Complete")].status');
      this.add("JobSucceeded", ".status.succeeded");
    } else if (type == "v1 Pod") {
      this.add("PodReady", '.status.conditions[?(@.type=="Ready")].status');
      this.add("PodPhase", ".status.phase");
    } else this.errors.push(`${type} has no well-known status`);
  }

  private add(name: string, text: string): void {
    const path = Path.parse(text);
    const value = path.value.first(this.live.json);
    const type = typeOf(value);
    // The status keys its values by name, and would be refused whole for a second one.
    if (this.names.has(name)) this.errors.push(`${name} is asked for twice`);
    else if (!path.ok) this.errors.push(`${name}: ${path.error}`);
    else if (type != "") {
      const fieldValue = Json.object().set("type", type).set(type.toLowerCase(), value);
      this.values.push(Json.object().set("name", name).set("fieldValue", fieldValue));
    } else if (value.exists && !value.isNull) this.errors.push(`${name} is not an integer, a string or a boolean`);
    this.names.add(name);
  }
}

function typeOf(value: Json): string {
  if (value.isString) return "String";
  if (value.isBoolean) return "Boolean";
  const isInteger = value.asInt(0) == value.asInt(1);
  return isInteger ? "Integer" : "";
}
