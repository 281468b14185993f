import { Child } from "./child";
import { setCondition } from "./conditions";
import { HttpRequest } from "./http";
import { Json } from "./json/value";
import { Metric } from "./metric";
import { Resource } from "./resource";
import { Deletion, Patch, referenceTo } from "./writes";

/** The host refuses a longer wait, and the time until a user's date can be any length. */
const LONGEST_REQUEUE: i64 = 365 * 86_400;

/**
 * What should be true. The host sends the least writes that get there. What you hand to a plan is copied at once.
 *
 * The children that you `own` or `keep` are the whole set, and the host removes any other child of this object. So a
 * call that returns early removes them all, unless it has said `leaveChildrenAlone()`, or has a `warning` or an `error`.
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

  /** Sets a workload's replicas through its `scale` subresource. */
  scale(target: Resource, replicas: i64): Patch {
    const body = Json.object().set("spec", Json.object().set("replicas", replicas));
    return this.mergePatch(target, body).toSubresource("scale");
  }

  /** Approves a CertificateSigningRequest through its `approval` subresource, unless it has been decided. */
  approve(request: Resource, reason: string, message: string = ""): void {
    this.decide(request, "Approved", reason, message);
  }

  /** Denies a CertificateSigningRequest, unless it has been decided. */
  deny(request: Resource, reason: string, message: string = ""): void {
    this.decide(request, "Denied", reason, message);
  }

  /** Deletes an object that is not a child, if it is still as it was read. A plan with an `error` deletes nothing. */
  delete(target: Resource): Deletion {
    return new Deletion(this.append("deletes").set("target", referenceTo(target)));
  }

  /** Deletes a Pod within its disruption budget. A refusal is an outcome, and is tried again. */
  evict(pod: Resource): Deletion {
    const deletion = this.delete(pod);
    deletion.json.set("evict", true);
    return deletion;
  }

  /** A write to an outside service, sent once while it stays in the plan. `outcomes()` has its response under `name`. */
  request(name: string, endpoint: string, method: string, path: string): HttpRequest {
    const request = this.append("requests").set("name", name).set("endpoint", endpoint);
    return new HttpRequest(request.set("method", method).set("path", path));
  }

  /** A Normal Event about the object. It is sent when the events differ from the last plan's. */
  event(reason: string, message: string = ""): void {
    this.append("events").set("type", "Normal").set("reason", reason).set("message", message);
  }

  warning(reason: string, message: string = ""): void {
    this.append("events").set("type", "Warning").set("reason", reason).set("message", message);
  }

  /** A gauge on the host's /metrics, as `reconcilium_custom_NAME`. It lasts until the object's next plan. */
  metric(name: string, value: f64): Metric {
    return new Metric(this.append("metrics").set("name", name).set("value", value));
  }

  /** The plan is still applied, but removes no child and is retried with back-off. */
  error(message: string): void {
    this.plan.get("errors").push(message);
  }

  /** Reconciles again after this long, from a second to a year, even if nothing changes. Of several, the soonest wins. */
  requeueAfter(seconds: i64): void {
    const wanted = min<i64>(max<i64>(seconds, 1), LONGEST_REQUEUE);
    this.plan.set("requeueAfter", min(wanted, this.plan.get("requeueAfter").asInt(wanted)));
  }

  /**
   * The children that this plan leaves out are to go, even if it names none and has a warning, or if their replacements
   * are refused. Call it where you revoke something on purpose.
   */
  prune(): void {
    this.plan.set("prune", true);
  }

  /** A terminating object keeps its finalizer. */
  hold(): void {
    this.plan.set("hold", true);
  }

  /** Every child, patch and delete must also be allowed for this service account. */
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
    const patch = this.append("patches").set("type", type).set("body", body).set("target", referenceTo(target));
    return new Patch(patch, target.resourceVersion);
  }

  private decide(request: Resource, type: string, reason: string, message: string): void {
    if (request.condition("Approved").exists || request.condition("Denied").exists) return;
    const decision = Json.object()
      .set("type", type)
      .set("status", "True")
      .set("reason", reason)
      .set("message", message);
    const body = Json.object();
    body.get("status").set("conditions", request.get("status").get("conditions")).get("conditions").push(decision);
    this.mergePatch(request, body).toSubresource("approval");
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
