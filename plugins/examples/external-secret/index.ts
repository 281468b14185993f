import { encodeBase64, escapeSegment, httpGet, HttpResponse, Json, outcomes, Plan, Resource } from "reconcilium/sdk";

export function reconcile(object: Resource, plan: Plan): void {
  const consumer = `/v1/consumers/${object.namespace}/${object.name}`;
  if (object.terminating) return unregister(object, consumer, plan);

  const key = object.at(".spec.key").asString();
  plan.request("register", "vault", "PUT", consumer).jsonBody(Json.object().set("key", key));
  const registration = responseTo("register");
  if (registration && registration.ok) plan.condition("Registered", true, "Registered");
  else if (registration) plan.condition("Registered", false, "RequestFailed", describe(registration));

  // The namespace is part of the path, so that no team can name another's key.
  const path = `/v1/secrets/${object.namespace}/${escapeSegment(key)}`;
  const response = httpGet("vault", path).maxAge(object.at(".spec.refreshSeconds").asInt(300)).optional();
  const value = response.json().value.get("value");
  if (!response.ok || !value.isString) {
    // Pods go on with the last value.
    plan.leaveChildrenAlone();
    const reason = response.status == 404 ? "NotFound" : "FetchFailed";
    plan.condition("Ready", false, reason, response.ok ? 'the reply has no text in "value"' : describe(response));
    return;
  }

  const secret = Resource.create("v1", "Secret", object.name);
  secret.get("data").set("value", encodeBase64(value.asString()));
  plan.own(secret);
  const last = outcomes();
  const written = last ? last.of(secret) : null;
  if (written) plan.condition("Ready", written.ok, written.ok ? "Synced" : written.reason, written.message);
}

/** The finalizer stays until every request in the plan has succeeded. */
function unregister(object: Resource, consumer: string, plan: Plan): void {
  // Another controller's finalizer can keep the object after ours has gone.
  if (!object.metadata.get("finalizers").asStrings().includes("example.com/unregister")) return;
  plan.request("unregister", "vault", "DELETE", consumer);
  const response = responseTo("unregister");
  if (response && !response.ok) plan.condition("Ready", false, "UnregisterFailed", describe(response));
}

function responseTo(request: string): HttpResponse | null {
  const last = outcomes();
  return last ? last.request(request) : null;
}

/** Never the body, which may be secret. */
function describe(response: HttpResponse): string {
  return response.error != "" ? response.error : `the service answered ${response.status}`;
}
