import { ageOf, escapeSegment, httpGet, HttpResponse, Json, outcomes, Plan, Resource, toHex } from "reconcilium/sdk";

export function actions(op: string, object: Resource, plan: Plan): void {
  if (op == "childOptions") childOptions(plan);
  if (op == "deletes") deletes(object, plan);
  if (op == "subresources") subresources(object, plan);
  if (op == "approve") plan.approve(object, "Fine");
  if (op == "deny") plan.deny(object, "Foreign", "not its name");
  if (op == "age") plan.status.set("age", ageOf(object));
  if (op == "escape") plan.status.set("path", escapeSegment(object.get("text").asString()));
  if (op == "requeue") plan.requeueAfter(object.get("seconds").asInt());
  if (op == "httpGet") httpReads(plan);
  if (op == "requests") requests(plan);
}

function childOptions(plan: Plan): void {
  const child = plan.own(Resource.create("v1", "Secret", "child")).recreate();
  child.createOnlyPaths([".a", ".b"]).createOnlyPaths([".c"]).generate("tls.pass").generate("pin", 4, "0123456789");
}

function deletes(object: Resource, plan: Plan): void {
  plan.delete(object);
  plan.delete(object).foreground().inCluster("edge");
  plan.delete(object).orphanDependents().inCluster("");
  plan.evict(object);
}

function subresources(object: Resource, plan: Plan): void {
  plan.scale(object, 0);
  plan.apply(object, Json.object()).toSubresource("resize");
}

function httpReads(plan: Plan): void {
  plan.status.set("text", describe(httpGet("vault", "/a").header("Accept", "*/*").maxAge(5).pod("a", "b").response()));
  plan.status.set("binary", describe(httpGet("vault", "/b").response()));
  plan.status.set("silent", describe(httpGet("vault", "/c").optional()));
}

function requests(plan: Plan): void {
  plan.request("add", "vault", "PUT", "/a").jsonBody(Json.object().set("n", 1));
  plan.request("note", "audit", "POST", "/b").header("x-by", "me").body("é").pod("a", "b").independent().repeatAfter(9);
  const last = outcomes()!;
  plan.status.set("gone", last.request("gone")!.ok).set("old", last.request("old")!.recorded);
  plan.status.set("add", describe(last.request("add")!)).set("note", last.request("note") != null);
}

function describe(response: HttpResponse): Json {
  const seen = Json.array().push(response.status).push(response.ok).push(response.header("ETag")).push(response.text);
  return seen.push(toHex(response.bytes)).push(response.json().ok).push(response.error);
}
