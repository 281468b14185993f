// A deleted owner's finalizer comes off, and its children go with no approval where the host saw it end.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { generated, HUB_WIDGET, isEnding, onHub, readingHub, team, withPlan, x } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, deny, minutes, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

for (const code of [422, 403])
  test(`an edit that the server will never take does not hang the finalizer: ${code}`, async () => {
    const site = await siteOf({ owns: [CLAIM], finalizer: "example.com/tidy" }, obey);
    const data = { ...claim("data", "default"), onRemoval: "delete" };
    await site.put("a", { children: [data] });
    const message = 'persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized';
    site.faults.failing = [{ verb: "update", resource: "persistentvolumeclaims", code, message }];
    data.object.spec.resources.requests.storage = "2Gi";
    await site.put("a", { children: [data] });
    assert.match(site.run.last("a").errors[0], /resized/, "set-up");
    site.server.delete(A);
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const name of ["Bad_Name", ""])
  test(`a child named "${name}" by its owner's spec does not hang the finalizer`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, obey);
    await site.put("a", { children: [cm(name)] });
    site.server.delete(A);
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const deletes of [false, true])
  test(`a refused edit does not hang the finalizer, where the cleanup has ${deletes ? "a" : "no"} delete by name`, async () => {
    const plan = (object) => ({
      ...obey(object),
      deletes: deletes && object.metadata.deletionTimestamp ? [{ target: { ...CONFIG_MAP, name: "x" } }] : [],
      ...(object.metadata.deletionTimestamp && { children: obey(object).children.slice(0, 1) }),
    });
    const site = await siteOf({ owns: [CLAIM, CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    const data = claim("data", "default");
    await site.put("a", { children: [data, cm("x")] });
    const message = 'persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized';
    site.faults.failing = [{ verb: "update", resource: "persistentvolumeclaims", code: 403, message }];
    data.onRemoval = "delete";
    site.faults.failing[0].times = 0;
    await site.put("a", { children: [data, cm("x")] });
    delete site.faults.failing[0].times;
    data.object.spec.resources.requests.storage = "2Gi";
    await site.put("a", { children: [data, cm("x")] });
    assert.match(site.run.last("a").errors[0], /resized/, "set-up");
    site.server.delete(A);
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const how of ["children", "deletes"])
  test(`a kind that is not served does not hang the finalizer, in the cleanup's ${how}`, async () => {
    const MONITOR = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor" };
    const last = {
      children: { children: [{ object: { ...MONITOR, metadata: { name: "m" } } }] },
      deletes: { children: [], deletes: [{ target: { ...MONITOR, name: "m" } }] },
    };
    const plan = ({ metadata }) => (metadata.deletionTimestamp ? last[how] : { children: [cm("x")] });
    const site = await siteOf({ owns: [CONFIG_MAP, MONITOR], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    assert.equal(site.server.get(A).metadata.finalizers, ["example.com/tidy"], "set-up");
    site.server.delete(A);
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const deletes of [false, true])
  test(`a status that admission refuses does not hang the finalizer, with ${deletes ? "a" : "no"} delete by name`, async () => {
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { status: { phase: "Deleting" }, deletes: deletes ? [{ target: { ...CONFIG_MAP, name: "x" } }] : [] }
        : { children: [cm("x")] };
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    site.faults.failing = [{ resource: "widgets", subresource: "status", code: 403 }];
    site.server.delete(A);
    await site.wait(600_000);
    assert.equal(site.names(WIDGET), []);
  });

for (const hub of [false, true])
  test(`a finalizer comes off beside a kept Secret, for an owner ${hub ? "on a hub" : "at home"}`, async () => {
    const site = await siteOf(
      {
        ...(hub ? readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET) : { owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }),
        finalizer: "example.com/f",
      },
      obey,
      { hub },
    );
    await site.put("a", { children: [x, generated("s")] });
    await site.put("a", { children: [x] });
    (site.hub ?? site.server).delete(A);
    await site.wait(60_000);
    assert.equal([(site.hub ?? site.server).list(WIDGET).length, site.names(SECRET)], [0, []]);
  });

const listed = (site) =>
  site.run.engine.holds("p").record.deletes?.changes.map((it) => `${it.action} ${it.target?.name}`);

for (const cleanup of ["drops", "lists"])
  test(`a restored owner's finalizer comes off, where its cleanup deletes a held claim by name and ${cleanup} the Namespace`, async () => {
    const space = { object: { ...NAMESPACE, metadata: { name: "blue" } }, onRemoval: "delete" };
    const deletes = [{ target: { ...CLAIM, namespace: "blue", name: "data" } }];
    const plan = (object) =>
      object.metadata.deletionTimestamp ? { children: cleanup === "drops" ? [] : [space], deletes } : obey(object);
    const site = await siteWithHub({ ...readingHub(CONFIG_MAP, CLAIM, NAMESPACE), finalizer: "example.com/f" }, plan);
    await site.put("a", { children: [space, claim("data", "blue")] });
    site.replaceHub([withPlan({ children: [space] })]);
    await site.wait(30_000);
    assert.equal(listed(site), ["release data"], "set-up");
    site.hub.delete(A);
    await site.wait(30_000);
    await site.wait(600_000);
    assert.equal([site.hub.list(WIDGET).length, site.names(CLAIM)], [0, ["data"]]);
  });

test("a restored owner's finalizer comes off while its predecessor's Namespace is held", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [NAMESPACE, CONFIG_MAP], finalizer: "example.com/f" }, obey);
  await site.put("a", { children: [team, cm("x", "team")] });
  site.replaceHub([withPlan({ children: [] })]);
  await site.wait(30_000);
  site.hub.delete(A);
  await site.wait(30_000);
  assert.equal([site.hub.list(WIDGET).length, site.names(NAMESPACE), site.names(CONFIG_MAP)], [0, ["team"], ["x"]]);
});

for (const how of ["nothing else happens", "the first delete fails and the host restarts"])
  test(`a hub owner with a finalizer needs no approval, where ${how}`, async () => {
    const site = await siteWithHub({ for: HUB_WIDGET, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, obey);
    await site.put("a", { children: [x] });
    await site.run.stop();
    site.hub.delete(A);
    if (!how.startsWith("nothing")) site.faults.failing = [{ verb: "delete", resource: "configmaps" }];
    await site.start();
    await site.wait(1000);
    await site.run.stop();
    site.faults.failing = [];
    await site.start();
    await site.wait(60_000);
    assert.equal([site.hub.list(WIDGET), site.names(CONFIG_MAP), site.held()], [[], [], undefined]);
  });

for (const last of ["lists them", "is {}"])
  test(`a hub owner with a finalizer needs no approval, where its last plan ${last}`, async () => {
    const plan = ({ metadata }) => (metadata.deletionTimestamp && last === "is {}" ? {} : { children: [x] });
    const site = await siteWithHub({ for: HUB_WIDGET, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    site.faults.failing = [{ verb: "delete", resource: "configmaps" }];
    site.hub.delete(A);
    await site.wait(1000);
    await site.run.stop();
    site.faults.failing = [];
    await site.start();
    await site.wait(60_000);
    assert.equal([site.hub.list(WIDGET), site.names(CONFIG_MAP), site.held()], [[], [], undefined]);
  });

for (const second of ["works", "has a typing error"])
  test(`a hub owner that is replaced and then deleted needs no approval, where the second ${second}`, async () => {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    const good = { children: [x] };
    await site.put("a", good);
    site.hub.delete(A);
    site.hub.create(withPlan(second === "works" ? good : { errors: ["bad spec"] }));
    await site.wait(60_000);
    site.hub.delete(A);
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
  });

both("the children of an owner that was seen to end go after a restart", async (restarts) => {
  const site = await siteWithHub(onHub(CONFIG_MAP, NAMESPACE), obey);
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "delete" }];
  site.hub.delete(A);
  await site.wait(1000);
  if (restarts) await site.restart(() => (site.faults.failing = []));
  site.faults.failing = [];
  await site.wait(60_000);
  assert.not.ok(site.has("x"), `held: ${site.held()}`);
});

both(
  "an owner's children go after a restart, where it was seen deleted while they could not be listed",
  async (restarts) => {
    const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
    await site.put("a", { children: [secret("s")] });
    await site.restart(() => deny(site, "secrets"));
    await site.wait(60_000);
    site.hub.delete(A);
    await site.wait(60_000);
    const mend = () => void (site.faults.denied = []);
    await (restarts ? site.restart(mend) : mend());
    await minutes(site, 10);
    assert.equal([site.names(SECRET), site.held()], [[], undefined]);
  },
);

test("a hub owner's seen end outlasts an upgrade", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, SECRET, CLAIM), obey);
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "delete" }];
  site.hub.delete(A);
  await site.wait(5_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "set-up");
  assert.not(await site.upgrade(site.version(obey)));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
});

both("a hub owner's children go, though the host stops while it deletes them", async (stops) => {
  const children = Array.from({ length: 500 }, (_, index) => cm(`c${index}`, "default"));
  const site = await siteWithHub(onHub(CONFIG_MAP), () => ({ children }));
  await site.put("a", {});
  let resolve;
  const stopped = new Promise((it) => (resolve = it));
  const send = site.faults.send.bind(site.faults);
  let deletes = 0;
  site.faults.send = async (request) => {
    if (request.method === "DELETE" && ++deletes === 10) resolve(stops ? site.run.stop() : site.run.settled());
    return send(request);
  };
  site.hub.delete(A);
  await stopped;
  await site.restart();
  await site.wait(60_000);
  assert.is(site.names(CONFIG_MAP).length, 0, site.run.engine.health("p").message);
});

const finalizer = "example.com/p";

for (const [how, changes] of Object.entries({
  "keeps the finalizer, and lets go (control)": {},
  "has no finalizer": { finalizer: undefined },
  "no longer selects the owner": { for: { ...WIDGET, labelSelector: "tier=new" } },
}))
  test(`an upgrade is held that frees a terminating owner, where it ${how}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, (it) => ({ ...obey(it), hold: isEnding(it) }));
    await site.put("a", { children: [x] });
    site.server.delete(A);
    await collectGarbage(site);
    assert.ok(site.has("x"), "set-up");
    const held = await site.upgrade(site.version(obey, changes));
    await collectGarbage(site);
    assert.equal([Boolean(held), site.names(CONFIG_MAP)], [true, ["x"]]);
  });

for (const code of [422, 403])
  both(`a release that the server will never take does not hang the finalizer: ${code}`, async (drops) => {
    const plan = (it) => (isEnding(it) && drops ? { children: [] } : obey(it));
    const site = await siteOf({ owns: [CLAIM], finalizer: "example.com/tidy" }, plan);
    await site.put("a", { children: [claim("data", "default")] });
    site.faults.failing = [
      { verb: "update", resource: "persistentvolumeclaims", code, message: "admission webhook denied the request" },
    ];
    site.server.delete(A);
    await site.wait(3_600_000);
    assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
  });

for (const how of ["lists", "keeps"])
  both(`a hub owner's finalizer comes off, where it ${how} someone else's object in its Namespace`, async (step) => {
    const site = await siteWithHub({ ...onHub(NAMESPACE, CONFIG_MAP), finalizer }, obey);
    await site.put("a", { children: [team] });
    site.server.create(cm("theirs", step ? "team" : "default").object);
    const theirs = { ...cm("theirs", step ? "team" : "default"), keep: how === "keeps" };
    await site.put("a", { children: [team, theirs] });
    site.hub.delete(A);
    await minutes(site, 20);
    assert.is(site.hub.list(WIDGET).length, 0, JSON.stringify(site.run.last("a").outcomes));
  });

both("a Secret's refused `retain` does not hang the finalizer", async (generates) => {
  const site = await siteOf({ owns: [SECRET], finalizer }, obey);
  const plain = (user) => ({ object: { ...secret("s").object, stringData: { user } } });
  await site.put("a", { children: [plain("u")] });
  site.faults.failing = [{ verb: "update", resource: "secrets", code: 403, message: "admission webhook denied it" }];
  await site.put("a", { children: [{ ...plain("v"), ...(generates && { generate: { password: {} } }) }] });
  site.server.delete(A);
  await collectGarbage(site);
  await minutes(site, 60);
  assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
});

test.run();
