// What a cleanup skips or cannot release stays, and its finalizer comes off all the same.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { deleteOf, isEnding, team, x } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, isGoing, minutes } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const finalizer = "example.com/tidy";
const T = { ...TENANT, metadata: { name: "t" } };
const data = claim("data", "team");
const released = { ...data.object, metadata: { ...data.object.metadata, annotations: { [RELEASED]: "db" } } };
const DENIED = { verb: "update", code: 403, message: "admission webhook denied the request" };

both("a claim whose delete is held outlasts a cleanup that deletes its Namespace by name", async (byName) => {
  let isDown = false;
  const site = await siteOf({ finalizer, owns: [NAMESPACE, CLAIM] }, () => ({ children: [team, data] }));
  await site.put("a", {});
  const [ofClaim, ofTeam] = [data, team].map(({ object }) => deleteOf(site.server.get(object)));
  const cleanup = { children: [], deletes: byName ? [ofClaim, ofTeam] : [ofClaim] };
  isDown = true;
  await site.upgrade(
    site.version((it) =>
      isDown ? { errors: ["down"] } : isEnding(it) ? cleanup : { children: [team], deletes: [ofClaim] },
    ),
  );
  isDown = false;
  await site.wait(120_000);
  assert.equal(site.held(), ["PersistentVolumeClaim (v1) team/data"], "set-up");
  site.server.delete(A);
  await collectGarbage(site);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

both("a Namespace whose delete by name is held is not left to be collected with a released claim", async (names) => {
  let isDown = false;
  const site = await siteOf({ for: TENANT, finalizer, owns: [NAMESPACE] }, () => ({ children: [team] }));
  await site.put("t", {}, TENANT);
  site.server.create(released);
  const deletes = [deleteOf(site.server.get(team.object))];
  isDown = true;
  await site.upgrade(site.version((it) => (isDown ? { errors: ["down"] } : isEnding(it) && !names ? {} : { deletes })));
  isDown = false;
  await site.wait(120_000);
  assert.equal(site.held(), ["Namespace (v1) team"], "set-up");
  site.server.delete(T);
  await collectGarbage(site);
  assert.equal([site.names(TENANT), site.names(CLAIM)], [[], ["data"]]);
});

both("a spared Namespace whose release is refused does not hang the finalizer", async (isDeletable) => {
  const plan = (it) => (isEnding(it) ? { children: [] } : obey(it));
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM], finalizer }, plan);
  await site.put("t", { children: [isDeletable ? team : { ...team, onRemoval: "orphan" }, data] }, TENANT);
  assert.is(site.server.get(team.object).metadata.ownerReferences, undefined, "set-up");
  site.faults.failing = [{ ...DENIED, resource: "namespaces" }];
  site.server.delete(T);
  await minutes(site, 30);
  assert.equal([site.names(TENANT), site.names(CLAIM)], [[], ["data"]]);
});

both("a shared child whose release is refused does not hang the finalizer", async (isDeletable) => {
  const plan = (it) => (isEnding(it) ? { children: [] } : obey(it));
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, plan);
  const shared = { ...x, shared: true, onRemoval: isDeletable ? "delete" : "orphan" };
  for (const name of ["a", "b"]) await site.put(name, { children: [shared] });
  site.faults.failing = [{ ...DENIED, resource: "configmaps", name: "x" }];
  site.server.delete(A);
  await minutes(site, 30);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [["b"], ["x"]]);
});

both("--cascade=orphan leaves a shared child that the cleanup deletes by name", async (shared) => {
  let deletes;
  const plan = (it) => (isEnding(it) ? { children: [], deletes } : obey(it));
  const site = await siteOf({ owns: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer }, plan);
  await site.put("a", { children: [{ ...x, shared: true }] });
  await site.put("b", { children: shared ? [{ ...x, shared: true }] : [] });
  const { uid } = site.server.get(x.object).metadata;
  deletes = [deleteOf(site.server.get(x.object))];
  site.server.patch(A, { metadata: { finalizers: [finalizer, "example.com/other"] } });
  await site.wait(1000);
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await collectGarbage(site);
  assert.is(site.server.get(x.object)?.metadata.uid, uid);
});

both("a claim that lost its reference outlasts a cleanup that deletes it by name", async (hasScope) => {
  let deletes;
  const kept = { ...claim("data", "default"), onRemoval: "delete" };
  const plan = (it) => (isEnding(it) ? { children: [], deletes } : obey(it));
  const site = await siteOf({ owns: [CLAIM, CONFIG_MAP], deletes: hasScope ? [CLAIM] : [], finalizer }, plan);
  await site.put("a", { children: [kept, cm("x")] });
  deletes = [deleteOf(site.server.get(kept.object))];
  // Another controller's finalizer makes the sibling take a moment to go, as a Pod or a LoadBalancer does.
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/slow"] } });
  await site.restart(() => {
    site.server.patch(kept.object, { metadata: { ownerReferences: null } });
    site.server.delete(A);
  });
  site.server.patch(x.object, { metadata: { finalizers: null } });
  await collectGarbage(site);
  const onClaim = site.run.writes().flatMap(({ action, target }) => (target.name === "data" ? action : []));
  assert.equal([site.names(WIDGET), onClaim], [[], ["release"]]);
});

both("a skipped delete by name in a dropped Namespace does not hang the finalizer", async (isInside) => {
  const old = cm("old", isInside ? "team" : "default");
  let isDown = false;
  const site = await siteOf({ finalizer, owns: [NAMESPACE, CONFIG_MAP] }, () => ({ children: [team, old] }));
  await site.put("a", {});
  const deletes = [deleteOf(site.server.get(old.object))];
  isDown = true;
  await site.upgrade(
    site.version((it) => (isDown ? { errors: ["down"] } : { children: isEnding(it) ? [] : [team], deletes })),
  );
  isDown = false;
  await site.wait(120_000);
  assert.is(site.held()?.length, 1, "set-up");
  site.server.delete(A);
  await minutes(site, 60);
  assert.equal(site.names(WIDGET), [], JSON.stringify([site.run.last("a").outcomes, site.held() ?? "no hold"]));
});

both("a refused release of a child that --cascade=orphan left does not hang the finalizer", async (isDeletable) => {
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, (it) => (isEnding(it) ? { children: [] } : obey(it)));
  await site.put("a", { children: [{ ...x, onRemoval: isDeletable ? "delete" : "orphan" }] });
  site.faults.failing = [{ verb: "update", name: "x", code: 403, message: "admission webhook denied the request" }];
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await collectGarbage(site);
  assert.is(site.server.get(x.object).metadata.ownerReferences, undefined, "set-up");
  await minutes(site, 60);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x"]]);
});

both("a far child that --cascade=orphan spares from a cleanup's deletes outlasts a restart", async (byName) => {
  const far = cm("far", "team");
  let deletes;
  const plan = (it) => (isEnding(it) ? { children: [], deletes } : obey(it));
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
  site.server.create(team.object);
  await site.put("a", { children: [far] });
  if (byName) deletes = [deleteOf(site.server.get(far.object))];
  site.server.patch(A, { metadata: { finalizers: ["example.com/tidy", "example.com/other"] } });
  await site.wait(1000);
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await collectGarbage(site);
  await site.restart(() => site.server.patch(A, { metadata: { finalizers: null } }));
  await minutes(site, 5);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["far"]]);
});

both("a cleanup's delete of its Namespace by name is made once the right is granted", async (fails) => {
  const plan = (it) =>
    isEnding(it)
      ? { children: [], deletes: [{ target: { ...NAMESPACE, name: "team" } }] }
      : { children: [{ object: team.object }] };
  const site = await siteOf(
    { owns: [NAMESPACE], finalizer, serviceAccount: { namespace: "default", name: "p" } },
    plan,
  );
  await site.put("a", {});
  if (fails) site.faults.denied = [{ verb: "delete", resource: "namespaces" }];
  site.run.clear();
  site.server.delete(A);
  await minutes(site, 1);
  site.faults.denied = [];
  await minutes(site, 20);
  assert.equal([site.names(WIDGET), isGoing(site, "team", NAMESPACE)], [[], true]);
});

test.run();
