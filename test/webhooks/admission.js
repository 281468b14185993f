import { once } from "node:events";
import https from "node:https";
import { Agent, request } from "undici";
import * as assert from "uvu/assert";
import { until } from "../support/until.js";
import { CONFIG_MAP, hook, withHooks } from "./definitions.js";
import { cluster, grant, HOST_NAMESPACE, RBAC, refusalOf, registrations, VALIDATING } from "./setup.js";
import {
  becomes,
  CONFIGURATION,
  configMap,
  hostSuite,
  install,
  logs,
  namespace,
  noneLeft,
  run,
  stamped,
  start,
  stop,
  tryCreate,
} from "./one-host.js";

export const test = hostSuite("admission");

test("hooks change, deny and warn, by the mode and the failure policy", async () => {
  await start();
  const hooks = [hook("stamp", "mutate"), hook("check", "validate", CONFIG_MAP, ["CREATE", "DELETE"])];
  const answer = (object, { admission, oldObject, userInfo, dryRun }) => {
    if (admission === "stamp") return stamped(object);
    if (!object) return { deny: `${oldObject.metadata.name} stays` };
    if (object.data.trap) throw new Error("unreachable");
    return { deny: object.data.deny, warnings: [`${userInfo.username} ${dryRun}\u0007`] };
  };
  await install(withHooks("policy", hooks), answer);
  const dry = await tryCreate({}, "?dryRun=All");
  assert.equal([dry.data, dry.warnings], [{ stamp: "yes" }, '299 - "admin trueu0007"']);
  assert.is(
    (await tryCreate({ deny: "no" })).message,
    'admission webhook "check.policy.reconcilium.dev" denied the request: no',
  );
  const trapped = await tryCreate({ trap: "yes" });
  assert.is(trapped.code, 500);
  assert.match(trapped.message, 'plugin "policy" failed in hook "check": unreachable');
  assert.match(await refusalOf(cluster.delete(await cluster.create(configMap("kept", {})))), "kept stays");

  await install(withHooks("policy", hooks, { failurePolicy: "Ignore" }), answer);
  assert.match((await tryCreate({ trap: "yes" })).warnings, 'plugin "policy" failed');
  assert.is((await tryCreate({ deny: "no" })).code, 403);

  await install(withHooks("policy", hooks, { mode: "Warn" }), answer);
  const warned = await tryCreate({ deny: "no" });
  assert.equal(warned.data, { deny: "no" });
  assert.match(warned.warnings, /"policy" would change \/data\/stamp.*"policy" would deny this: no/);
  assert.is((await cluster.get({ ...VALIDATING, name: CONFIGURATION })).webhooks[0].failurePolicy, "Ignore");

  await stop();
  assert.equal(await registrations(), []);
});

test("the host's Pod's namespace and kube-system are exempt, and a registration is put back and then left alone", async () => {
  await grant({ namespace, name: "owner" }, []);
  await start({ owner: "owner" }, { podNamespace: HOST_NAMESPACE });
  const namespaceSelector = { matchExpressions: [{ key: "skip", operator: "DoesNotExist" }] };
  await install(withHooks("policy", [hook("check", "validate")], { namespaceSelector }), () => ({ deny: "no" }));
  for (const exempt of [HOST_NAMESPACE, "kube-system", await cluster.namespace(undefined, { skip: "yes" })]) {
    await cluster.create(configMap(namespace, {}, { namespace: exempt }));
  }
  assert.is((await tryCreate({})).code, 403);

  const ref = { ...VALIDATING, name: CONFIGURATION };
  const { webhooks: registered, metadata } = await cluster.get(ref);
  const role = await cluster.get({ apiVersion: `${RBAC}/v1`, kind: "ClusterRole", name: "owner" });
  assert.is(metadata.ownerReferences[0].uid, role.metadata.uid);
  const isBack = async () => (assert.equal((await cluster.get(ref)).webhooks, registered), true);
  await cluster.patch(
    ref,
    [{ op: "add", path: "/webhooks/0/matchConditions", value: [{ name: "a", expression: "false" }] }],
    { type: "json" },
  );
  await until("the edit is undone", isBack);
  await cluster.delete(ref);
  await until("it is back", isBack);
  await becomes("policy", "Ready");
  const since = await cluster.auditMark();
  await install(withHooks("policy", [hook("check", "validate")], { namespaceSelector }), () => ({}));
  assert.equal(await cluster.writes({ since }), []);

  // As in an uninstall, where the garbage collector would delete the configuration.
  await cluster.delete(role);
  await until("the owner is missed", () => logs.some((line) => line.includes("--webhook-owner does not exist")));
  await cluster.delete(ref);
  await becomes("policy", "Unavailable");
  assert.equal(await registrations(), []);
});

test("a hook is registered only while its account has the right to the kind", async () => {
  await start();
  const serviceAccount = { namespace, name: namespace };
  const allow = (...verbs) => grant(serviceAccount, [{ apiGroups: [""], resources: ["configmaps"], verbs }]);
  await allow("get");
  run.install(withHooks("policy", [hook("stamp", "mutate")], { serviceAccount }), stamped);
  assert.match(
    (await becomes("policy", "Forbidden")).message,
    /hook "stamp": .* may not patch configmaps in all namespaces/,
  );
  assert.equal(await registrations(), []);
  await allow("get", "patch");
  await becomes("policy", "Ready");
  assert.equal((await tryCreate({})).data, { stamp: "yes" });
  await allow("patch");
  await noneLeft();
});

test("the host's own writes pass through its hooks, though they fill every write slot", async () => {
  await start();
  const serviceAccount = { namespace, name: namespace };
  await grant(serviceAccount, [
    { apiGroups: [""], resources: ["configmaps", "configmaps/finalizers", "services"], verbs: ["*"] },
  ]);
  const [here, services] = [
    { ...CONFIG_MAP, namespace },
    { apiVersion: "v1", kind: "Service", namespace },
  ];
  const reconcilers = [{ name: "main", for: { ...here, labelSelector: "parent" } }];
  const children = Array.from({ length: 40 }, (_, index) => ({ object: configMap(`child-${index}`, { a: "b" }) }));
  const plugin = withHooks("policy", [hook("stamp", "mutate", { ...here, labelSelector: "!parent" })], {
    serviceAccount,
    reconcilers,
    owns: [here],
    reads: [services],
  });
  await install(plugin, (object, { admission, read }) => {
    if (!admission) return { children };
    read(services);
    return stamped({
      ...object,
      metadata: { ...object.metadata, labels: { seen: "yes" }, annotations: { seen: "yes" } },
    });
  });
  await cluster.create(configMap("parent", {}, { labels: { parent: "yes" } }));
  const made = () => cluster.list({ ...here, labelSelector: "seen" });
  await until("the children exist", async () => (await made()).length === 40);
  await run.settled();
  assert.equal(
    run.traces.flatMap(({ errors }) => errors),
    [],
  );
  assert.is(run.writes().length, 40);
  children.length = 0;
  await cluster.patch({ ...here, name: "parent" }, { data: { again: "yes" } });
  await until("they are still its own, and are pruned", async () => (await made()).length === 0);
});

test("the listener answers only who has read the registration, and refuses bad reviews", async () => {
  const counted = [];
  await start(undefined, { onRequest: (name) => (code) => counted.push(`${name} ${code}`) });
  await install(withHooks("policy", [hook("a", "validate"), hook("b", "validate")]), () => ({}));
  const [{ clientConfig }] = (await cluster.get({ ...VALIDATING, name: CONFIGURATION })).webhooks;
  const dispatcher = new Agent({ connect: { ca: Buffer.from(clientConfig.caBundle, "base64") } });
  const send = async (body, url = clientConfig.url, method = "POST") => {
    const response = await request(url, {
      method,
      dispatcher,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return `${response.statusCode} ${(await response.body.json()).message}`;
  };
  const review = (request) => ({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request });
  const sound = review({ uid: "1", operation: "CREATE", object: configMap("a") });
  assert.match(await send(sound), /^200/);
  for (const url of [
    clientConfig.url.replace("/a/", "/b/"),
    clientConfig.url.replace(/\w{32}$/, "0".repeat(32)),
    new URL("/", clientConfig.url),
  ]) {
    assert.is(await send(sound, url), "404 there is no such webhook");
  }
  assert.match(await send(sound, undefined, "PUT"), /^405/);
  assert.is(await send('{"password'), "400 the review is not valid JSON");
  assert.match(await send([]), /^400 .*expected AdmissionReview/);
  assert.match(
    await send(review({ uid: "1", operation: "UPDATE", object: configMap("a") })),
    /^400 .*request.oldObject/,
  );
  const headers = { "content-length": String(2 ** 24 + 1) };
  const large = https.request(clientConfig.url, {
    method: "POST",
    headers,
    ca: Buffer.from(clientConfig.caBundle, "base64"),
  });
  large.flushHeaders();
  assert.is((await once(large, "response"))[0].statusCode, 413);
  large.destroy();
  await dispatcher.destroy();
  assert.equal(
    counted,
    [200, 405, 400, 400, 400, 413].map((code) => `/admit/policy/a ${code}`),
  );
});

test("requests wait for a plugin that is loading, fail for one that cannot load, and pass a suspended one", async () => {
  let state = { phase: "Ready", reason: "Running", digest: "sha256:0" };
  let changed;
  let leads = true;
  const plugins = {
    listed: true,
    names: () => ["policy"],
    state: () => state,
    admissionGranted: () => state.phase !== "Suspended",
    subscribe: (listener) => (changed = listener),
  };
  await start(undefined, { plugins, isLeader: () => leads });
  const plugin = withHooks("policy", [hook("stamp", "mutate")]);
  await install(plugin, stamped);
  state = { phase: "Loading", reason: "Loading" };
  await run.engine.suspend("policy");
  const waiting = tryCreate({});
  assert.match((await tryCreate({}, "?timeout=1s")).message, /plugin "policy" is still loading/);
  run.install(plugin, stamped);
  assert.equal((await waiting).data, { stamp: "yes" });
  // The leader has registered a hook that this replica's older version lacks.
  leads = false;
  run.install(withHooks("policy", [hook("other", "validate")]), () => ({}));
  const early = tryCreate({});
  assert.is((await tryCreate({}, "?timeout=1s")).code, 201);
  run.install(plugin, stamped);
  assert.equal((await early).data, { stamp: "yes" });
  leads = true;
  state = { phase: "Refused", reason: "SourceUnavailable" };
  await run.engine.suspend("policy");
  assert.match((await tryCreate({})).message, 'plugin "policy" is not running');
  state = { phase: "Suspended", reason: "Suspended" };
  assert.is((await tryCreate({})).code, 201);
  changed();
  await noneLeft();
});
