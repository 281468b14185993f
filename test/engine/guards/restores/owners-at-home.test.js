// An owner at home that reads a hub has its deletes held when that hub goes back.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  filler,
  flag,
  hasFlag,
  HUB_CONFIG_MAP,
  inDefault,
  readingHub,
  readOnHub,
  UNLESS_PAUSED,
  withPlan,
  x,
  y,
} from "../objects.js";
import { A, CLAIM, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, stopAll, WIDGET } from "../site.js";
import { label, siteWithHub } from "../steps.js";

test.after.each(stopAll);

for (const upgrades of [false, true])
  test(`a hub's rewind is remembered, with ${upgrades ? "an" : "no"} upgrade before the first whole plan`, async () => {
    const plan = (_, { read }) =>
      readOnHub(read, "settings") ? { children: readOnHub(read, "more") ? [x, y] : [x] } : { errors: ["no settings"] };
    const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, NAMESPACE] }, plan);
    for (const it of [inDefault("settings"), inDefault("more"), ...filler(20)]) site.hub.create(it);
    site.server.create(withPlan({}));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    if (upgrades) {
      assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
      site.server.patch(A, { spec: { note: "1" } });
      await site.wait(5_000);
    } else site.server.patch(A, { spec: { note: "1" } });
    site.hub.create(inDefault("settings"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const how of ["reads it (control)", "is paused", "returns before that read"])
  test(`a hub's rewind holds the child of an owner at home that ${how}`, async () => {
    const plan = (_, { read }) =>
      hasFlag(read, "up") ? { children: readOnHub(read, "more") ? [x, y] : [x] } : { errors: ["no credentials"] };
    const scopes = {
      for: UNLESS_PAUSED,
      reads: [HUB_CONFIG_MAP, SECRET],
      owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET],
    };
    const site = await siteWithHub(scopes, plan);
    for (const it of [inDefault("more"), ...filler(20)]) site.hub.create(it);
    site.server.create(flag("up"));
    site.server.create(withPlan({}));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (how === "is paused") label(site.server, "a", { paused: "1" });
    if (how === "returns before that read") site.server.delete(flag("up"));
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    if (how === "is paused") label(site.server, "a", { paused: null });
    if (how === "returns before that read") site.server.create(flag("up"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const far of [false, true])
  test(`a hub's rewind holds the child of a paused owner, ${far ? "in another namespace (control)" : "beside it, with another owner at work"}`, async () => {
    const z = far ? cm("y", "far") : y;
    const plan = ({ metadata }, { read }) => {
      const more = readOnHub(read, "more");
      return { children: metadata.name === "b" ? [] : more ? [x, z] : [x] };
    };
    const site = await siteWithHub({ ...readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET), for: UNLESS_PAUSED }, plan);
    site.server.create({ ...NAMESPACE, metadata: { name: "far" } });
    for (const it of [inDefault("more"), ...filler(20)]) site.hub.create(it);
    for (const name of "ab") site.server.create(withPlan({}, name));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    label(site.server, "a", { paused: "1" });
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    label(site.server, "a", { paused: null });
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("a rebuilt hub deletes nothing through a nested owner", async () => {
  const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [WIDGET, CONFIG_MAP] }, (object, { read }) =>
    object.metadata.name === "inner"
      ? obey(object)
      : { children: [{ object: withPlan({ children: readOnHub(read, "more") ? [x, y] : [x] }, "inner") }] },
  );
  for (const it of [inDefault("more"), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub();
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("a rebuilt hub deletes nothing through a nested owner, where the outer one first has errors", async () => {
  const plan = (object, { read }) => {
    if (object.metadata.name === "inner") return obey(object);
    if (!readOnHub(read, "settings")) return { errors: ["no settings"] };
    return { children: [{ object: withPlan({ children: readOnHub(read, "more") ? [x, y] : [x] }, "inner") }] };
  };
  const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [WIDGET, CONFIG_MAP] }, plan);
  for (const it of [inDefault("settings"), inDefault("more"), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub();
  await site.wait(30_000);
  site.hub.create(inDefault("settings"));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test.run();
