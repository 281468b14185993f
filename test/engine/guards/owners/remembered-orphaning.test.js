// `--cascade=orphan` holds over restarts, late caches and further calls, although its traces on the cluster go.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "../site.js";
import { generated, isEnding, team } from "../objects.js";

test.after.each(stopAll);

const both = withControl(test);

const ORPHAN = { propagationPolicy: "Orphan" };

for (const lingers of [false, true])
  both(
    `a seen --cascade=orphan outlasts a failed release and a restart, owner ${lingers ? "terminating" : "gone"}`,
    async (restarts) => {
      const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
      site.server.create(team.object);
      await site.put("a", { children: [cm("x", "team")] });
      if (lingers) site.server.patch(A, { metadata: { finalizers: ["example.com/other"] } });
      await site.wait(60_000);
      site.faults.failing = [{ verb: "update", resource: "configmaps", name: "x" }];
      site.server.delete(A, ORPHAN);
      await site.wait(60_000);
      assert.ok(site.has("x"), "set-up");
      if (restarts) await site.restart();
      site.faults.failing = [];
      if (lingers) site.server.patch(A, { metadata: { finalizers: null } });
      await site.wait(600_000);
      assert.equal(site.names(CONFIG_MAP), ["x"]);
    },
  );

both("an unseen --cascade=orphan spares a far child whose kind is listed late", async (late) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [cm("near"), { ...secret("far", "team"), generate: { password: {} } }] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, ORPHAN);
  if (late) site.faults.denied = [{ resource: "secrets" }];
  await site.start();
  await site.wait(5_000);
  assert.ok(site.has("far", SECRET), "set-up");
  site.faults.denied = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["near"], ["far"]]);
});

for (const again of ["a request", "another finalizer", "nothing"])
  both(`--cascade=orphan leaves a claim that the cleanup deletes by name, with ${again}`, async (hasScope) => {
    const http = async () => ({ status: 204, headers: {}, body: Buffer.of() });
    const endpoints = [{ name: "dns", methods: ["DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
    const requests = again === "a request" ? [{ name: "r", endpoint: "dns", method: "DELETE", path: "/r" }] : [];
    let uid;
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { children: [], deletes: [{ target: { ...CLAIM, name: "data", uid } }], requests }
        : { children: [claim("data", "default")] };
    const scopes = { owns: [CLAIM], deletes: hasScope ? [CLAIM] : [], endpoints, finalizer: "example.com/tidy" };
    const site = await siteOf(scopes, plan, { http });
    await site.put("a", {});
    uid = site.server.list(CLAIM)[0].metadata.uid;
    if (again === "another finalizer")
      site.server.patch(A, { metadata: { finalizers: ["example.com/tidy", "example.com/other"] } });
    await site.wait(1000);
    site.server.delete(A, ORPHAN);
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

both("the host's own orphaning delete of a nested owner leaves that one's far child", async (byHost) => {
  const site = await siteOf({ owns: [CONFIG_MAP, WIDGET] }, obey);
  site.server.create(team.object);
  const inner = { ...WIDGET, metadata: { name: "b" }, spec: { plan: JSON.stringify({ children: [cm("x", "team")] }) } };
  await site.put("a", { children: [{ object: inner }] });
  await site.wait(1000);
  assert.ok(site.has("x"), "set-up");
  await site.put(
    "a",
    byHost ? { children: [], deletes: [{ target: { ...WIDGET, name: "b" }, propagation: "Orphan" }] } : {},
  );
  if (!byHost) site.server.delete({ ...WIDGET, namespace: "default", name: "b" }, ORPHAN);
  await site.wait(60_000);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [["a"], ["x"]]);
});

both("--cascade=orphan outlasts a successor, where the far child's kind is listed late", async (late) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [cm("near"), secret("far", "team")] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, ORPHAN);
  site.server.create({ ...A, spec: { plan: JSON.stringify({ children: [cm("near")] }) } });
  if (late) site.faults.denied = [{ resource: "secrets" }];
  await site.start();
  await site.wait(5_000);
  site.faults.denied = [];
  await site.wait(600_000);
  assert.equal(site.names(SECRET), ["far"]);
});

both(
  "--cascade=orphan while the host is down leaves a far child, where the successor has errors at first",
  async (errs) => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    site.server.create(team.object);
    await site.put("a", { children: [cm("near"), cm("far", "team")] });
    await site.wait(60_000);
    await site.restart(() => {
      site.server.delete(A, ORPHAN);
      site.server.create({
        ...A,
        spec: { plan: JSON.stringify({ children: [cm("near")], ...(errs && { errors: ["bad"] }) }) },
      });
    });
    await site.wait(60_000);
    await site.restart();
    await site.put("a", { children: [cm("near")] });
    await site.wait(60_000);
    assert.ok(site.has("far"));
  },
);

const UNLISTED = ["list", "watch"].map((verb) => ({ verb, resource: "configmaps" }));

both("an unseen --cascade=orphan spares a far child, where the sibling that shows it is listed late", async (late) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [cm("near"), generated("far", "team")] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, ORPHAN);
  if (late) site.faults.denied = UNLISTED;
  await site.start();
  await site.wait(5_000);
  site.faults.denied = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["near"], ["far"]]);
});

both("--cascade=orphan in a gap of the watch is seen, for an owner that was once replaced", async (replaced) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [] });
  if (replaced) site.server.delete(A);
  await site.put("a", { children: [cm("near"), generated("far", "team")] });
  await site.wait(600_000);
  site.server.endWatches();
  site.server.delete(A, ORPHAN);
  site.server.compact();
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["near"], ["far"]]);
});

both("an unseen --cascade=orphan spares a far child from a cleanup, where the sibling is listed late", async (late) => {
  const plan = (it) => (isEnding(it) ? { children: [] } : obey(it));
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], finalizer: "example.com/tidy" }, plan);
  site.server.create(team.object);
  await site.put("a", { children: [cm("near"), generated("far", "team")] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, ORPHAN);
  site.server.collectGarbage();
  if (late) site.faults.denied = UNLISTED;
  await site.start();
  await site.wait(5_000);
  site.faults.denied = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["near"], ["far"]]);
});

test.run();
