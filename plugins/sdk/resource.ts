import { Json } from "./json/value";
import { View } from "./json/view";

/** A Kubernetes object. A field that it lacks reads as "", 0 or a missing Json. */
export class Resource extends View {
  /** The connection that it was read from; "" is home. */
  cluster: string = "";

  constructor(json: Json = Json.object()) {
    super(json);
  }

  /** Without a namespace, a namespaced child goes into its owner's. */
  static create(apiVersion: string, kind: string, name: string, namespace: string = ""): Resource {
    const resource = new Resource(Json.object().set("apiVersion", apiVersion).set("kind", kind));
    resource.name = name;
    resource.namespace = namespace;
    return resource;
  }

  get apiVersion(): string {
    return this.get("apiVersion").asString();
  }

  get kind(): string {
    return this.get("kind").asString();
  }

  get metadata(): Json {
    return this.get("metadata");
  }

  get name(): string {
    return this.metadata.get("name").asString();
  }

  set name(name: string) {
    this.metadata.set("name", name);
  }

  get namespace(): string {
    return this.metadata.get("namespace").asString();
  }

  set namespace(namespace: string) {
    setUnlessEmpty(this.metadata, "namespace", namespace);
  }

  get uid(): string {
    return this.metadata.get("uid").asString();
  }

  get resourceVersion(): string {
    return this.metadata.get("resourceVersion").asString();
  }

  get generation(): i64 {
    return this.metadata.get("generation").asInt();
  }

  /** Whether it has been deleted and is waiting for its finalizers. */
  get terminating(): bool {
    return this.metadata.get("deletionTimestamp").isString;
  }

  get labels(): Json {
    return this.metadata.get("labels");
  }

  get annotations(): Json {
    return this.metadata.get("annotations");
  }

  label(key: string): string {
    return this.labels.get(key).asString();
  }

  annotation(key: string): string {
    return this.annotations.get(key).asString();
  }

  /** The entry of `status.conditions` with that type. */
  condition(type: string): Json {
    return findCondition(this.get("status").get("conditions"), type);
  }

  copy(): Resource {
    const copy = new Resource(this.json.copy());
    copy.cluster = this.cluster;
    return copy;
  }

  /** The same object through a generated class. */
  as<T extends Resource>(): T {
    const typed = instantiate<T>(this.json);
    typed.cluster = this.cluster;
    return typed;
  }
}

export function findCondition(conditions: Json, type: string): Json {
  for (let i = 0; i < conditions.length; i++) if (conditions.item(i).get("type").is(type)) return conditions.item(i);
  return Json.missing();
}

/** The ABI leaves out a cluster or namespace where the SDK has "". */
export function setUnlessEmpty(object: Json, key: string, value: string): void {
  if (value.length > 0) object.set(key, value);
  else object.remove(key);
}
