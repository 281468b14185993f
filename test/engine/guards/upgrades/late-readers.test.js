// An owner that acts on a new version's write only after a wait is still in doubt.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { sleep } from "#host/base/clock.js";
import { A, cm, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { endpointsOf } from "../objects.js";

test.after.each(stopAll);

const both = withControl(test);

const api = endpointsOf("api", ["GET", "POST", "DELETE"]);
// "src" is a's child. b makes "x" for as long as it finds a source labelled tier=web.
const source = (tier) => ({ object: { ...cm("src").object, metadata: { name: "src", labels: { tier } } } });
const chain =
  (tier, bySelector, before = () => {}) =>
  (it, tools) => {
    if (it.metadata.name === "a") return { children: [source(tier)] };
    const early = before(tools);
    if (early) return early;
    const { items } = tools.read({
      ...CONFIG_MAP,
      namespace: "default",
      ...(bySelector ? { labelSelector: "tier=web" } : { name: "src" }),
    });
    return { children: items.some(({ metadata }) => metadata.labels.tier === "web") ? [cm("x")] : [] };
  };

both("a new version's relabelling costs no child of an owner that was in an outage", async (bySelector) => {
  const needs = ({ read }) =>
    read({ ...SECRET, namespace: "default", name: "key" }).items.length === 0 && { errors: ["no key"] };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] }, chain("web", bySelector, needs));
  site.server.create(secret("key").object);
  for (const name of ["a", "b"]) await site.put(name, {});
  site.server.delete(secret("key").object);
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(chain("frontend", bySelector, needs)));
  await site.wait(5000);
  site.server.create(secret("key").object);
  await site.wait(5000);
  assert.equal([site.has("x"), site.held()], [true, ["ConfigMap (v1) default/x"]]);
});

both("a new version's relabelling costs no child of a paused owner", async (bySelector) => {
  const site = await siteOf(
    { for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP], reads: [CONFIG_MAP] },
    chain("web", bySelector),
  );
  for (const name of ["a", "b"]) await site.put(name, {});
  const b = { ...A, metadata: { ...A.metadata, name: "b" } };
  site.server.patch(b, { metadata: { labels: { paused: "yes" } } });
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(chain("frontend", bySelector)));
  await site.wait(5000);
  site.server.patch(b, { metadata: { labels: { paused: null } } });
  await site.wait(5000);
  assert.equal([site.has("x"), site.held()], [true, ["ConfigMap (v1) default/x"]]);
});

// b's first call under the new version is late, and no rehearsal doubted it.
for (const removal of ["prune", "delete", "request"])
  both(
    `a ${removal} that follows from a new version's write is held, where the reader's first call fails once`,
    async (step) => {
      let isDown = false;
      const sent = [];
      const http = async ({ method }) => (sent.push(method), { status: 204, headers: {}, body: Buffer.of() });
      const plan =
        (tier) =>
        (it, { read }) => {
          if (it.metadata.name === "a") return { children: [source(tier)] };
          if (isDown) throw new Error("timed out");
          const [src] = read({ ...CONFIG_MAP, namespace: "default", name: "src" }).items;
          if (src.metadata.labels.tier === "web") return { children: [cm("x")] };
          if (removal === "prune") return { children: [] };
          if (removal === "delete") return { children: [], deletes: [{ target: { ...CONFIG_MAP, name: "x" } }] };
          return { children: [cm("x")], requests: [{ name: "d", endpoint: "api", method: "DELETE", path: "/db" }] };
        };
      const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP], endpoints: api }, plan("web"), { http });
      for (const name of ["a", "b"]) await site.put(name, {});
      const next = site.version(plan("frontend"));
      assert.not.ok(await site.run.upgrade(next, site.current));
      isDown = step;
      await site.run.settled();
      isDown = false;
      await site.wait(30_000);
      assert.equal([site.has("x"), sent, site.held()?.length], [true, [], 1]);
    },
  );

for (const path of ["/v1", "/v2"])
  both(
    `a drop that follows from a new version's write is held, where the reader waits 2 s for a GET of ${path}`,
    async (step) => {
      let isSlow = false;
      const http = async () => {
        if (isSlow) await sleep(site.clock, 2000);
        return { status: 200, headers: {}, body: Buffer.from("{}") };
      };
      const plan = (tier, path) => chain(tier, false, ({ read }) => void read({ http: { endpoint: "api", path } }));
      const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP], endpoints: api }, plan("web", "/v1"), {
        http,
      });
      for (const name of ["a", "b"]) await site.put(name, {});
      await site.wait(5000);
      assert.ok(site.has("x"), "set-up");
      const next = site.version(plan("frontend", path));
      assert.not.ok(await site.run.upgrade(next, site.current));
      isSlow = step;
      for (let turn = 0; turn < 500; turn++) await new Promise(setImmediate);
      site.clock.advance(2000);
      isSlow = false;
      await site.wait(30_000);
      assert.equal([site.has("x"), site.held()?.length], [true, 1]);
    },
  );

test.run();
