import {
  config,
  get,
  Json,
  list,
  log,
  now,
  nowMillis,
  outcomes,
  Plan,
  randomBytes,
  reconciler,
  Resource,
  setCondition,
  toHex,
} from "reconcilium/sdk";
import { actions } from "./actions";

export function scene(object: Resource, plan: Plan): void {
  const op = object.get("op").asString();
  const child = Resource.create("v1", "ConfigMap", "child");
  if (op == "leave" || op == "leaveAndOwn") plan.leaveChildrenAlone();
  if (op == "leaveAndOwn") plan.own(child);
  if (op == "release") plan.releaseStatus();
  if (op == "readStatus") log.debug(plan.status.get("phase").asString("unset"));
  if (op == "children") children(child, plan);
  if (op == "patches") patches(object, plan);
  if (op == "remarks") remarks(plan);
  if (op == "message") plan.condition("Ready", false, "Long", object.get("text").asString());
  if (op == "conditions") conditions(object, plan);
  if (op == "queries") queries(plan);
  if (op == "unsetQueries") unsetQueries(object, plan);
  if (op == "unsetNamespace") plan.status.set("found", list("v1", "Thing").inNamespace("").all());
  if (op == "get") plan.status.set("found", get("v1", "Secret", "token", object.get("from").asString()));
  if (op == "outcomes") reportOutcomes(child, plan);
  if (op == "values") values(object, plan);
  if (op == "keyOnString") object.get("op").set("key", 1);
  actions(op, object, plan);
}

function children(child: Resource, plan: Plan): void {
  plan.own(child);
  child.name = "second";
  child.labels.set("a/b.c", "d");
  plan.own(child).inCluster("hub").createOnly().force(false).adopt().shared().orphanOnRemoval();
  plan.keep(list("v1", "ConfigMap").inCluster("hub").owned().all()[0]).deleteOnRemoval();
}

function patches(object: Resource, plan: Plan): void {
  plan.apply(object, Json.object().setAt(".status.ok", true)).toStatus();
  plan.mergePatch(Resource.create("v1", "Node", "n"), Json.object().set("spec", null)).inCluster("edge");
  plan.jsonPatch(object, Json.array()).ifUnchanged();
}

function remarks(plan: Plan): void {
  plan.event("Synced");
  plan.metric("lag", 0.5).label("pod", "a").help("Lag.");
  plan.warning("Slow", "very");
  plan.error("one");
  plan.error("two");
  plan.requeueAfter(30);
  plan.requeueAfter(10);
  plan.requeueAfter(20);
  plan.hold();
  plan.executor("ops", "worker");
  log.info(`${reconciler()} ${now()} ${nowMillis()}`);
  log.warn(config().get("hub").asString());
  log.error("é😀");
}

function conditions(object: Resource, plan: Plan): void {
  plan.condition("Steady", false, "ForAMoment");
  plan.condition("Steady", true, "Fine", "still");
  plan.condition("Flipped", "Unknown", "Lost");
  plan.condition("New", false, "Fresh").set("severity", "Info");
  plan.removeCondition("Old");
  setCondition(plan.status.get("inner"), object.at(".status.conditions"), "Steady", true, "Nested");
}

function queries(plan: Plan): void {
  const found = list("v1", "Secret")
    .inCluster("hub")
    .inNamespace("ops")
    .labelled("a=b")
    .where(".type", "tls")
    .where(".n", 3)
    .select(".data")
    .select(".type")
    .all();
  const reply = list("x.dev/v1", "Thing").labelled(Json.object()).optional();
  const one = get("v1", "Namespace", "ops");
  plan.status
    .set("found", found)
    .set("cluster", found[0].cluster)
    .set("one", one)
    .set("random", toHex(randomBytes(3)));
  plan.status.set("flags", [reply.known, reply.served, reply.namespaced]).set("texts", [reply.error, reply.resource]);
}

function unsetQueries(object: Resource, plan: Plan): void {
  const unset = object.get("spec").get("unset");
  plan.status.set("counts", [
    list("v1", "Secret").named(unset.asString()).all().length,
    list("v1", "Secret").labelled(unset).all().length,
    list("v1", "Secret").where(".type", unset).reply().items.length,
  ]);
}

function reportOutcomes(child: Resource, plan: Plan): void {
  const last = outcomes();
  if (!last) return;
  const failure = last.failures[0];
  plan.status.set("generation", last.generation).set("failure", [failure.reason, failure.message, failure.cluster]);
  plan.status.set("childOk", last.of(child)!.ok);
}

function values(object: Resource, plan: Plan): void {
  const first = object.get("made");
  const second = object.get("made");
  first.set("a", 1);
  second.set("b", 2);
  const old = first.get("a");
  first.set("a", 3);
  const absent = object.get("no").get("such").item(4).get("field");
  const numbers = Json.array()
    .push(i64.MIN_VALUE)
    .push(u64.MAX_VALUE)
    .push(-5)
    .push(0.5)
    .push(3.0)
    .push(NaN)
    .push(absent);
  plan.status.set("made", object.get("made")).set("old", old).set("numbers", numbers).set("touched", object.has("no"));
  plan.status.set(
    "absent",
    Json.array().push(absent.asString("x")).push(absent.asInt(4)).push(absent.length).push(absent.is("")),
  );
}
