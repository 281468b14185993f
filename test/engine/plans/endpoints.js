// What an endpoint takes from a real API server: tokens of the plugin's account, and the addresses of Pods.
import * as assert from "uvu/assert";
import { until } from "../../support/until.js";
import { checkSignature, startIssuer } from "../endpoints/issuers.js";
import { get, serve, stopAll } from "../endpoints/setup.js";

const POD = { apiVersion: "v1", kind: "Pod" };
const RBAC = "rbac.authorization.k8s.io";

/** Each Widget's `plan` has a `query` for its call to make, and the `plan` to give. */
async function start(t, grant, plugin) {
  const replies = {};
  const endpoints = [{ name: "vault", methods: ["GET", "POST"], sensitive: true, ...grant }];
  const run = await t.start({ endpoints, ...plugin }, ({ metadata, spec }, { read }) => {
    const { query, plan = {} } = JSON.parse(spec.plan);
    if (query) replies[metadata.name] = read(query);
    return plan;
  });
  const ask = async (spec) => (await t.plan("w", spec), await run.settled(), replies.w);
  return { run, replies, ask };
}

async function account(t, resources = []) {
  const serviceAccount = { namespace: t.namespace, name: "plugin" };
  const metadata = { name: "plugin" };
  const rules = [{ apiGroups: ["*"], resources: ["widgets", "configmaps", ...resources], verbs: ["*"] }];
  const roleRef = { apiGroup: RBAC, kind: "Role", name: "plugin" };
  await t.create({ apiVersion: "v1", kind: "ServiceAccount", metadata });
  await t.create({ apiVersion: `${RBAC}/v1`, kind: "Role", metadata, rules });
  await t.create({
    apiVersion: `${RBAC}/v1`,
    kind: "RoleBinding",
    metadata,
    roleRef,
    subjects: [{ kind: "ServiceAccount", ...serviceAccount }],
  });
  return serviceAccount;
}

/** Whether the API server says that this is the plugin's token, for this audience. */
async function isPlugins(t, token, audience) {
  const spec = { token, audiences: [audience] };
  const { status } = await t.cluster.create({
    apiVersion: "authentication.k8s.io/v1",
    kind: "TokenReview",
    metadata: {},
    spec,
  });
  return status.user?.username === `system:serviceaccount:${t.namespace}:plugin`;
}

export default function (addTest) {
  const test = (title, body) => addTest(title, (t) => body(t).finally(stopAll));
  const isOk = (replies) => until("it has its answer", () => replies.w?.body === "ok");

  test("an endpoint is sent a token of the plugin's account, unless the API server would accept it", async (t) => {
    const serviceAccount = await account(t);
    const service = await serve(async ({ headers }) =>
      (await isPlugins(t, headers.authorization.slice("Bearer ".length), "vault")) ? { body: "ok" } : { status: 401 },
    );
    const withAudience = (audience) =>
      start(t, { url: service.origin, auth: { serviceAccountToken: { audience } } }, { serviceAccount });
    const { run, replies, ask } = await withAudience("vault");
    await ask(get("/"));
    await isOk(replies);
    await run.stop();
    await withAudience("https://kubernetes.default.svc");
    const [{ note }] = await t.events("SignInFailed");
    assert.match(note, "the API server accepts the audience");
    assert.is(service.seen.length, 1);
  });

  test("no kind of reference reaches a Secret that the plugin's account may not read", async (t) => {
    const serviceAccount = await account(t);
    const { origin: url, seen } = await serve(() => ({}));
    await t.create({ apiVersion: "v1", kind: "Secret", metadata: { name: "other" }, stringData: { url } });
    const secretRef = { namespace: t.namespace, name: "other" };
    for (const grant of [
      { urlFrom: { ...secretRef, key: "url" } },
      { url, headersFrom: secretRef },
      { url, clientCertificateFrom: secretRef },
      { url, auth: { oauth2: { tokenUrl: url, secretRef } } },
      { url, auth: { aws: { region: "a", service: "b", secretRef } } },
      { url, auth: { registry: { secretRef } } },
    ]) {
      const { run, replies, ask } = await start(t, grant, { serviceAccount });
      await ask(get("/", {}, true));
      await until("it is refused", () => /plugin" cannot get resource "secrets"/.test(replies.w?.error));
      await run.stop();
    }
    assert.equal(seen, []);
  });

  const URN = "urn:ietf:params:oauth";
  const POOL = "//iam.example/pools/a";
  for (const [flow, settings, field, expected] of [
    [
      "as a client's assertion",
      { clientId: "app", audience: "api://exchange", parameters: { resource: "dns" } },
      "client_assertion",
      {
        grant_type: "client_credentials",
        client_id: "app",
        resource: "dns",
        client_assertion_type: `${URN}:client-assertion-type:jwt-bearer`,
      },
    ],
    [
      "in a token exchange",
      { tokenExchange: true, audience: POOL },
      "subject_token",
      {
        grant_type: `${URN}:grant-type:token-exchange`,
        audience: POOL,
        subject_token_type: `${URN}:token-type:jwt`,
        requested_token_type: `${URN}:token-type:access_token`,
      },
    ],
  ]) {
    test(`the account's token gets an access token ${flow}`, async (t) => {
      const issuer = await startIssuer(
        async (form) => !(await isPlugins(t, form[field], settings.audience)) && "unknown",
      );
      const { origin: url } = await serve(issuer.api);
      const oauth2 = { tokenUrl: issuer.tokenUrl, scopes: ["all"], ...settings };
      const { replies, ask } = await start(t, { url, auth: { oauth2 } }, { serviceAccount: await account(t) });
      await ask(get("/"));
      await isOk(replies);
      const [{ body, headers }] = issuer.seen;
      const form = new URLSearchParams(body);
      form.delete(field);
      assert.equal([Object.fromEntries(form), headers.authorization], [{ ...expected, scope: "all" }, undefined]);
    });
  }

  test("the account's token assumes an AWS role, and does so again when its keys are refused", async (t) => {
    const roleArn = "arn:aws:iam::111122223333:role/dns";
    let keys;
    const sts = await serve(async ({ body }) => {
      const { Action, RoleArn, WebIdentityToken } = Object.fromEntries(new URLSearchParams(body));
      const isAllowed = Action === "AssumeRoleWithWebIdentity" && RoleArn === roleArn;
      if (!isAllowed || !(await isPlugins(t, WebIdentityToken, "sts.amazonaws.com"))) return { status: 403 };
      keys = { accessKeyId: `ASIA${sts.seen.length}`, secretAccessKey: "not/a+key", sessionToken: "session/token=" };
      const expiration = new Date(Date.now() + 3_600_000).toISOString();
      const fields = `<SessionToken>${keys.sessionToken}</SessionToken><SecretAccessKey>${keys.secretAccessKey}</SecretAccessKey>
        <Expiration>${expiration}</Expiration><AccessKeyId>${keys.accessKeyId}</AccessKeyId>`;
      return {
        body: `<AssumeRoleWithWebIdentityResponse><Credentials>${fields}</Credentials></AssumeRoleWithWebIdentityResponse>`,
      };
    });
    const aws = { region: "us-east-1", service: "route53", roleArn, stsUrl: sts.origin };
    const { origin: url } = await serve((request) => checkSignature(request, aws, keys));
    const { replies, ask } = await start(t, { url, auth: { aws } }, { serviceAccount: await account(t) });
    await ask(get("/a"));
    await isOk(replies);
    keys = {};
    delete replies.w;
    assert.equal([(await ask(get("/b"))).body, sts.seen.length], ["ok", 2]);
  });

  async function startPods(t, plugin) {
    const service = await serve(({ url }) =>
      url === "/moved" ? { status: 302, headers: { location: "/" } } : { body: "ok" },
    );
    const addPod = async (name, { labels = { app: "db", tier: "a" }, phase = "Running", ...spec } = {}) => {
      await t.create({
        ...POD,
        metadata: { name, labels },
        spec: { containers: [{ name: "db", image: "db" }], ...spec },
      });
      await t.cluster.patch(t.in(POD, name), { status: { phase, podIP: "127.0.0.1" } }, { subresource: "status" });
    };
    const pods = { port: service.port, namespace: t.namespace, labelSelector: "app=db" };
    const reads = [{ ...t.in(POD), labelSelector: "tier=a" }];
    const of = (name, path = "/", namespace = t.namespace) => get(path, { pod: { namespace, name } }, true);
    return { ...(await start(t, { pods }, { reads, ...plugin })), service, addPod, of };
  }

  test("only a running Pod that the grant and the manifest both cover is called", async (t) => {
    const { ask, replies, run, service, addPod, of } = await startPods(t);
    await addPod("web", { labels: { app: "web", tier: "a" } });
    await addPod("unread", { labels: { app: "db" } });
    await addPod("node", { hostNetwork: true });
    await addPod("db", { phase: "Pending" });
    assert.match((await ask(of("db", "/", "default"))).error, "outside the endpoint's namespace");
    const causes = { web: "does not match", unread: "outside `reads`", node: "node's network", db: "is not running" };
    for (const [name, cause] of Object.entries(causes)) assert.match((await ask(of(name))).error, cause);
    await t.plan("unnamed", get("/"));
    await until("it is refused", () => run.last("unnamed")?.message.includes("named no Pod"));
    assert.equal(service.seen, []);

    await t.cluster.patch(t.in(POD, "db"), { status: { phase: "Running" } }, { subresource: "status" });
    await isOk(replies);
    assert.is((await ask(of("db", "/moved"))).status, 302);
    const pod = { namespace: t.namespace, name: "db" };
    await ask({
      ...of("db", "/moved"),
      plan: { requests: [{ name: "r", endpoint: "vault", method: "POST", path: "/failover", pod }] },
    });
    await until("the request has been made", () => run.traces.some(({ requests }) => requests?.[0]?.outcome.ok));
    await t.cluster.delete(t.in(POD, "db"));
    await until("it hears that the Pod has gone", () => replies.w.error?.includes("does not exist"));
    assert.equal(
      service.seen.map(({ url }) => url),
      ["/", "/moved", "/failover", "/moved"],
    );
  });

  test("a Pod is not called for an account that may not read it", async (t) => {
    const { ask, replies, service, addPod, of } = await startPods(t, { serviceAccount: await account(t) });
    await addPod("db");
    await ask(of("db"));
    await until("it is refused", () => replies.w?.error.includes("may not list pods"));
    assert.equal(service.seen, []);
  });

  test("a plugin that calls Pods may label them, but not write their status", async (t) => {
    const { ask, run, addPod } = await startPods(t, { patches: [t.in(POD)] });
    await addPod("db");
    const target = t.in(POD, "db");
    await ask({
      plan: { patches: [{ target, type: "merge", subresource: "status", body: { status: { podIP: "127.0.0.2" } } }] },
    });
    assert.match(run.last("w").message, "it wrote a Pod's status");
    const body = { metadata: { labels: { role: "primary" } }, status: { podIP: "127.0.0.2" } };
    await ask({ plan: { patches: [{ target, type: "merge", body }] } });
    await until("it is labelled", async () => (await t.get(POD, "db")).metadata.labels.role);
    await run.stop();
    const endpoints = [{ name: "db", methods: ["GET"], pods: { port: 1, namespace: t.namespace } }];
    const own = await t.start({ for: t.in(POD), endpoints }, () => ({ status: body.status }));
    await until("it is refused", () => own.last("db")?.message.includes("it wrote a Pod's status"));
    assert.is((await t.get(POD, "db")).status.podIP, "127.0.0.1");
  });
}
