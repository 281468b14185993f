import { config, get, Json, list, log, outcomes, Plan, reconciler, Resource } from "reconcilium/sdk";
import { Admission, Conversion, escapeSegment, httpGet } from "reconcilium/sdk";
import { Deployment } from "reconcilium/sdk/kinds";
import { helperResults } from "./helpers";
import { hostFunctionResults } from "./host-functions";

function configMap(name: string, namespace: string, colour: string): Resource {
  const child = Resource.create("v1", "ConfigMap", name, namespace);
  child.get("data").set("colour", colour);
  return child;
}

function deployment(name: string, colour: string): Resource {
  const child = Deployment.make(name);
  child.spec.replicas = 2;
  child.setAt(".spec.selector.matchLabels.app", name);
  child.setAt(".spec.template.metadata.labels.app", name);
  child.setAt(".spec.template.spec.containers[0].name", "main");
  child.setAt(".spec.template.spec.containers[0].image", `example.com/${colour}:1`);
  return child;
}

export function reconcile(widget: Resource, plan: Plan): void {
  if (widget.terminating) return;
  assert(!widget.at(".spec.crash").asBool(), "asked to crash");
  const name = widget.name;
  const colour = widget.at(".spec.colour").asString("grey");
  log.debug(`${reconciler()} ${name}`);

  const plain = configMap(`${name}-plain`, "shop", colour);
  plain.get("data").set("helpers", helperResults().toString());
  plain.get("data").set("hostFunctions", hostFunctionResults().toString());
  const inputs = list("v1", "ConfigMap").inNamespace("shop").labelled("input").select(".data").all();
  for (let i = 0; i < inputs.length; i++) plain.get("data").set(inputs[i].name, inputs[i].at(".data.level"));
  plan.own(plain);
  plan.own(deployment(name, colour)).createOnlyPaths([".spec.replicas"]).recreate();
  plan
    .own(Resource.create("v1", "Secret", `${name}-login`))
    .generate("password")
    .generate("pin", 6, "0123456789");
  plan.own(configMap(`${name}-far`, config().get("elsewhere").asString(), colour));
  plan.own(configMap(`${name}-once`, "shop", colour)).createOnly();
  plan.own(configMap(`${name}-kept`, "shop", colour)).orphanOnRemoval();
  plan.own(configMap(`${name}-found`, "shop", colour)).adopt();
  plan.own(configMap("common", "shop", "white")).shared();
  plan.own(Resource.create("parts.example.com/v1", "Gadget", name));

  const index = get("v1", "ConfigMap", "index");
  if (index) {
    plan.apply(index, Json.object().setAt(`.data.${name}`, colour));
    plan.mergePatch(index, Json.object().setAt(`.metadata.labels.${name}`, colour));
  }

  const scrap = list("v1", "ConfigMap").inNamespace("shop").labelled(`scrap=${name}`).all();
  for (let i = 0; i < scrap.length; i++) plan.delete(scrap[i]);

  if (widget.at(".spec.stocked").asBool()) {
    const path = `/widgets/${escapeSegment(name)}`;
    plan.status.set("stock", httpGet("stock", path).maxAge(60).response().json().value.get("count"));
    plan.request("paint", "stock", "PUT", path).jsonBody(Json.object().set("colour", colour));
  }

  plan.status.set("colour", colour);
  plan.condition("Painted", true, "Painted", colour);
  const last = outcomes();
  if (last && last.failures.length > 0) plan.warning("Refused", last.failures[0].reason);
  else plan.event("Painted", colour);
}

export function defaults(widget: Resource, admission: Admission): void {
  if (admission.operation == "CREATE") widget.setAt(".spec.orderedBy", admission.user.username);
}

export function check(widget: Resource, admission: Admission): void {
  if (widget.at(".spec.colour").is("black")) admission.deny("black is out of stock");
}

export function versions(gizmo: Resource, conversion: Conversion): void {
  const isUp = conversion.to.endsWith("/v2");
  const spec = gizmo.get("spec");
  spec.set(isUp ? "replicas" : "size", spec.get(isUp ? "size" : "replicas"));
  spec.remove(isUp ? "size" : "replicas");
}
