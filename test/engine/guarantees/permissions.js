import * as assert from "uvu/assert";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, obedient, SECRET, WIDGET } from "../setup.js";

const RBAC = "rbac.authorization.k8s.io";
const ROLE = { apiVersion: `${RBAC}/v1`, kind: "Role" };
const BINDING = { apiVersion: `${RBAC}/v1`, kind: "RoleBinding" };
const PASSWORD = "correct horse battery";
const secret = { ...SECRET, metadata: { name: "pass" }, stringData: { word: PASSWORD } };

const account = (t, name = "plugin") => ({ namespace: t.namespace, name });
const asSubject = (t, name) => ({ kind: "ServiceAccount", ...account(t, name) });

function role(t, resource, verbs, more) {
  const rules = [{ apiGroups: ["*"], resources: [resource], verbs, ...more }];
  return t.cluster.apply({ ...ROLE, metadata: { namespace: t.namespace, name: resource }, rules });
}

function bind(t, resource, subjects) {
  const roleRef = { apiGroup: RBAC, kind: "Role", name: resource };
  return t.cluster.apply({
    ...BINDING,
    metadata: { namespace: t.namespace, name: resource },
    roleRef,
    subjects,
  });
}

async function grant(t, resource, { verbs = ["*"], to = [asSubject(t)], ...more } = {}) {
  await role(t, resource, verbs, more);
  await bind(t, resource, to);
}

const health = (run, t, check) =>
  until("the plugin's health is as expected", () => {
    const found = run.engine.health(t.namespace);
    return check(found) && found;
  });

export default (test) => {
  test("a plugin that may not list Secrets never gets one, though another has them cached", async (t) => {
    await t.create(secret);
    await t.plan("w", {});
    await grant(t, "widgets");
    const got = {};
    const reader =
      (name) =>
      (_, { read }) => ((got[name] = read(t.in(SECRET)).items.length), {});
    const scopes = { reads: [t.in(SECRET)], owns: [] };
    const run = await t.start({ ...scopes, serviceAccount: account(t) }, reader("limited"));
    run.install(t.plugin({ ...scopes, name: "trusted" }), reader("trusted"));
    const { message } = await health(run, t, (it) => /secrets/.test(it.message));
    await run.settled();
    assert.match(message, `service account ${t.namespace}/plugin may not list secrets in namespace "${t.namespace}"`);
    assert.equal(got, { trusted: 1 });

    await grant(t, "secrets", { to: [{ kind: "Group", name: `system:serviceaccounts:${t.namespace}` }] });
    await until("the permission takes effect", () => got.limited === 1);
    await bind(t, "secrets", []);
    await health(run, t, ({ reason }) => reason === "Forbidden");
    await t.create({ ...secret, metadata: { name: "later" } });
    await run.settled();
    assert.equal(got, { trusted: 2, limited: 1 });
  });

  test("a right on one name is enough to read that name, and `optional` hears of the rest", async (t) => {
    await t.create(secret);
    await t.plan("w", {});
    await grant(t, "widgets");
    await grant(t, "secrets", { verbs: ["get"], resourceNames: ["pass"] });
    let replies;
    await t.start({ reads: [t.in(SECRET)], serviceAccount: account(t) }, (_, { read }) => {
      replies = ["pass", "other"].map((name) => read({ ...t.in(SECRET, name), optional: true }));
      return {};
    });
    // A run that waits for the second answer is given a placeholder for it, and does not count.
    await until("both names are answered", () => replies?.[0].items.length === 1 && replies[1].error);
    assert.equal(replies[1].items, []);
    assert.match(replies[1].error, 'may not get secrets "other"');
  });

  test("a plugin is not called for objects that its account may not list", async (t) => {
    await t.plan("w", {});
    const run = await t.start({ serviceAccount: account(t) });
    assert.match(
      (await health(run, t, ({ reason }) => reason === "Forbidden")).message,
      "may not list widgets.example.com",
    );
    assert.equal(run.traces, []);
    await grant(t, "widgets");
    await until("it is called", () => run.calls("w").length === 1);
  });

  test("writes are the account's own, and a clean-up that it may not do waits and says why", async (t) => {
    for (const resource of ["widgets", "configmaps"]) await grant(t, resource);
    const tidy = (object) => (object.metadata.deletionTimestamp ? { children: [] } : obedient(object));
    const run = await t.start({ serviceAccount: account(t), finalizer: "example.com/tidy" }, tidy);
    const writes = await t.writesDuring(async () => {
      await t.plan("w", { children: [{ object: configMap("x") }] });
      await until("the child is made", () => t.get(CONFIG_MAP, "x"));
      await role(t, "configmaps", ["list"]);
      const as = { "Impersonate-User": `system:serviceaccount:${t.namespace}:plugin` };
      const path = `/api/v1/namespaces/${t.namespace}/configmaps/x`;
      await until(
        "the permission is gone",
        async () => (await t.cluster.request("GET", path, { headers: as })).status === 403,
      );
      await t.cluster.delete(t.in(WIDGET, "w"));
      assert.match(
        (await health(run, t, ({ reason }) => reason === "Forbidden")).message,
        'cannot delete resource "configmaps"',
      );
      assert.ok(await t.get(CONFIG_MAP, "x"));
      await role(t, "configmaps", ["*"]);
      await t.gone(WIDGET, "w");
    });
    const users = writes.filter(({ namespace }) => namespace === t.namespace).map(({ as }) => as);
    assert.equal([...new Set(users)], [`system:serviceaccount:${t.namespace}:plugin`]);
  });

  test("a host that may not list a kind says so, runs other plugins, and recovers", async (t) => {
    const { cluster } = t;
    const to = [{ kind: "User", name: "narrow" }];
    await grant(t, "widgets", { to });
    await t.plan("w", {});
    const via = { kubeconfig: cluster.kubeconfigFor("narrow") };
    const run = await t.start({ reads: [t.in(SECRET)], owns: [] }, (_, { read }) => (read(SECRET), {}), {
      via,
    });
    run.install(t.plugin({ name: "other", owns: [] }), obedient);
    assert.match((await health(run, t, ({ message }) => /secrets/.test(message))).message, /list secrets/);
    await until("the other plugin runs", () => run.calls().some(({ plugin }) => plugin === "other"));
    await grant(t, "secrets", { to });
    await health(run, t, ({ state }) => state === "Ready");
  });

  test("a denied executor's children are neither written nor pruned, and follow its rights", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: [{ object: configMap("old") }] });
    await run.settled();
    const children = ["old", "new"].map((name) => ({ object: configMap(name, { by: "executor" }) }));
    const writes = await t.writesDuring(async () => {
      await t.plan("w", { children, executor: account(t, "executor") });
      await run.settled();
    });
    assert.equal(
      [writes, run.last("w").outcomes.map(({ reason }) => reason)],
      [[], ["ExecutorDenied", "ExecutorDenied"]],
    );
    await grant(t, "configmaps", { to: [asSubject(t, "executor")] });
    await until("both are written", async () => (await t.get(CONFIG_MAP, "old")).data && t.get(CONFIG_MAP, "new"));
    await t.cluster.delete(t.in(WIDGET, "w"));
    await run.settled();
    assert.is(run.engine.report().reviews.entries, 0);
  });

  test("an executor cannot make a role with rights that it lacks", async (t) => {
    await grant(t, "roles", {
      to: [asSubject(t, "executor")],
      verbs: ["create", "update", "patch", "get", "delete"],
    });
    const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }];
    const run = await t.start({ owns: [t.in(ROLE)] });
    await t.plan("w", {
      children: [{ object: { ...ROLE, metadata: { name: "grab" }, rules } }],
      executor: account(t, "executor"),
    });
    await until("it is refused", () => run.last("w")?.outcomes[0].reason === "Escalation");
    assert.is(await t.get(ROLE, "grab"), undefined);
    await grant(t, "secrets", { to: [asSubject(t, "executor")] });
    await until("the role is made", () => t.get(ROLE, "grab"));
  });

  test("a Secret's value reaches no log, Event or outcome", async (t) => {
    await t.create(secret);
    const run = await t.start({ reads: [t.in(SECRET)] }, (_, { read, log }) => {
      const { word } = read(t.in(SECRET, "pass")).items[0].data;
      const said = `${word} ${Buffer.from(word, "base64")}`;
      log(said);
      const children = [{ object: configMap("x", {}, { labels: { invalid: said } }) }];
      return { children, errors: [said], events: [{ reason: "Said", message: said }] };
    });
    await t.plan("w", {});
    const events = [await t.events("Said"), await t.events("Invalid"), await t.events("ReconcileError")];
    const { outcomes, errors, writes } = run.last("w");
    const told = JSON.stringify([events, run.logs, outcomes, errors, writes.map(({ refusal }) => refusal)]);
    assert.not.match(told, PASSWORD);
    assert.not.match(told, Buffer.from(PASSWORD).toString("base64"));
    assert.is(events[0][0].note, "[redacted] [redacted]");
  });

  test("a refused patch to a Secret shows nothing of what the Secret holds", async (t) => {
    const data = { long: btoa("hunter2-hunter2"), short: btoa("z") };
    await t.create({ ...SECRET, metadata: { name: "s", annotations: { note: "private-note" } }, data });
    const run = await t.start({ patches: [t.in(SECRET)] });
    const patch = { target: { ...SECRET, name: "s" }, type: "merge", body: { data: { more: "not base64" } } };
    await t.plan("w", { patches: [patch] });
    const [{ note }] = await t.events("Invalid");
    assert.match(note, "illegal base64");
    const said = JSON.stringify([note, run.logs, run.last("w").outcomes]);
    for (const hidden of [data.long, "private-note"]) assert.not.match(said, hidden);
  });
};
