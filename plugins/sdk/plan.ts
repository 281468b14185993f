import { setCondition } from "./conditions";
import { Json } from "./json/value";
import { Resource, setUnlessEmpty } from "./resource";

/**
 * What should be true. The host sends the least writes that get there. What you hand to a plan is copied at once.
 *
 * The children that you `own` or `keep` are the whole set: any other child of this object is removed, also when you
 * return early. To decide nothing about children, say `leaveChildrenAlone()`, or report an `error`.
 */
export class Plan {
  private plan: Json = Json.object();
  private leavesChildren: bool = false;

  constructor(
    private object: Resource,
    private ownsChildren: bool,
  ) {}

  /** Makes `object` a child, at home unless you say `inCluster`: created, kept as stated, and removed in the end. */
  own(object: Resource): Child {
    return new Child(this.append("children").set("object", object.json));
  }

  /** Spares a child from removal without writing it. Only its identity counts, with the cluster that it was read from. */
  keep(object: Resource): Child {
    const child = this.own(Resource.create(object.apiVersion, object.kind, object.name, object.namespace));
    child.json.set("keep", true);
    return child.inCluster(object.cluster);
  }

  /** Every child stays as it is. Cannot be combined with `own` or `keep`. */
  leaveChildrenAlone(): void {
    this.leavesChildren = true;
  }

  /** The status fields that this plugin owns. Untouched, status is left alone. Set all of yours or none. */
  get status(): Json {
    return this.plan.get("status");
  }

  /** Replaces all of the planned status. */
  setStatus<T>(status: T): void {
    this.plan.set<T>("status", status);
  }

  /** Gives up the status fields that this plugin has set before. */
  releaseStatus(): void {
    this.setStatus(Json.object());
  }

  /**
   * Sets a condition, with `observedGeneration`, and gives its entry. `status` is a bool or "Unknown".
   * The object's other conditions are carried along, since a list that its CRD does not key is replaced whole.
   */
  condition<T>(type: string, status: T, reason: string, message: string = ""): Json {
    const condition = setCondition<T>(this.conditions(), this.liveConditions(), type, status, reason, message);
    return condition.set("observedGeneration", this.object.metadata.get("generation"));
  }

  removeCondition(type: string): void {
    const conditions = this.conditions();
    for (let i = conditions.length - 1; i >= 0; i--)
      if (conditions.item(i).get("type").is(type)) conditions.removeItem(i);
  }

  /** Applies the fields in `body` to an object that is not a child. A patch never creates and is never taken back. */
  apply(target: Resource, body: Json): Patch {
    return this.patch(target, "apply", body);
  }

  /** An RFC 7386 merge patch. */
  mergePatch(target: Resource, body: Json): Patch {
    return this.patch(target, "merge", body);
  }

  /** An RFC 6902 patch. It needs a `test` operation or `ifUnchanged()`. */
  jsonPatch(target: Resource, operations: Json): Patch {
    return this.patch(target, "json", operations);
  }

  /** A Normal Event about the object. It is sent when the events differ from the last plan's. */
  event(reason: string, message: string = ""): void {
    this.append("events").set("type", "Normal").set("reason", reason).set("message", message);
  }

  warning(reason: string, message: string = ""): void {
    this.append("events").set("type", "Warning").set("reason", reason).set("message", message);
  }

  /** The plan is still applied, but removes no child and is retried with back-off. */
  error(message: string): void {
    this.plan.get("errors").push(message);
  }

  /** Reconciles again after this long, even if nothing changes. Of several, the soonest wins. */
  requeueAfter(seconds: i64): void {
    const wanted = max<i64>(seconds, 1);
    this.plan.set("requeueAfter", min(wanted, this.plan.get("requeueAfter").asInt(wanted)));
  }

  /** A terminating object keeps its finalizer. */
  hold(): void {
    this.plan.set("hold", true);
  }

  /** Every child and patch must also be allowed for this service account. */
  executor(namespace: string, name: string): void {
    this.plan.get("executor").set("namespace", namespace).set("name", name);
  }

  /** The plan as the host will get it. */
  toJson(): Json {
    if (!this.plan.has("children")) {
      if (this.ownsChildren && !this.leavesChildren) this.plan.set("children", Json.array());
    } else if (this.leavesChildren) throw new Error("a plan cannot both name children and leave its children alone");
    return this.plan;
  }

  private patch(target: Resource, type: string, body: Json): Patch {
    const patch = this.append("patches").set("type", type).set("body", body);
    const reference = patch.get("target");
    reference.set("apiVersion", target.apiVersion).set("kind", target.kind).set("name", target.name);
    setUnlessEmpty(reference, "namespace", target.namespace);
    setUnlessEmpty(reference, "uid", target.uid);
    return new Patch(patch, target.resourceVersion).inCluster(target.cluster);
  }

  private liveConditions(): Json {
    return this.object.get("status").get("conditions");
  }

  private conditions(): Json {
    if (!this.status.has("conditions")) this.status.set("conditions", this.liveConditions());
    return this.status.get("conditions");
  }

  private append(key: string): Json {
    const list = this.plan.get(key).push(Json.object());
    return list.item(list.length - 1);
  }
}

/** How one child is treated. */
export class Child {
  constructor(readonly json: Json) {}

  /** "" is home. */
  inCluster(cluster: string): Child {
    setUnlessEmpty(this.json, "cluster", cluster);
    return this;
  }

  /** Once it exists, its content is left alone. */
  createOnly(on: bool = true): Child {
    this.json.set("createOnly", on);
    return this;
  }

  /** Contested fields are taken by default. With `false`, the conflict is reported instead. */
  force(on: bool): Child {
    this.json.set("force", on);
    return this;
  }

  /** Takes over an existing object that has no other owner. */
  adopt(on: bool = true): Child {
    this.json.set("adopt", on);
    return this;
  }

  /** Several objects may own it, if all say so. It goes with the last. */
  shared(on: bool = true): Child {
    this.json.set("shared", on);
    return this;
  }

  /** Whether it stays once it is no longer a child. Only Namespaces, CRDs, volumes and claims do by default. */
  orphanOnRemoval(on: bool = true): Child {
    this.json.set("onRemoval", on ? "orphan" : "delete");
    return this;
  }

  deleteOnRemoval(): Child {
    return this.orphanOnRemoval(false);
  }
}

/** How one patch is sent. */
export class Patch {
  constructor(
    readonly json: Json,
    private resourceVersion: string,
  ) {}

  /** By default, the cluster that the target was read from. */
  inCluster(cluster: string): Patch {
    setUnlessEmpty(this.json.get("target"), "cluster", cluster);
    return this;
  }

  /** Sends it to the status subresource. */
  toStatus(): Patch {
    this.json.set("subresource", "status");
    return this;
  }

  /** Only if the target is still as it was read. */
  ifUnchanged(): Patch {
    if (this.resourceVersion.length == 0) {
      throw new Error("ifUnchanged() needs a target that was read with its .metadata.resourceVersion");
    }
    this.json.get("target").set("resourceVersion", this.resourceVersion);
    return this;
  }
}
