// A plan that waits for its outcomes lists a held child again while a write fails. That must not end the hold.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const x = cm("x", "default");
const turns = async (site, count = 5) => {
  while (count-- > 0) await site.wait(60_000);
};
const endpoints = [{ name: "dns", methods: ["PUT", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
function service() {
  const it = { status: 204 };
  it.http = async () => ({ status: it.status, headers: {}, body: Buffer.of() });
  return it;
}

both("a held child outlasts an outage of the service, with repeatAfter and no restart", async (outage) => {
  const dns = service();
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints }, () => ({ children: [x] }), dns);
  await site.put("a", {});
  const next = (_, { read }) => ({
    requests: [{ name: "copy", endpoint: "dns", method: "PUT", path: "/x", body: "1", repeatAfter: 60 }],
    children: read({ outcomes: true }).requests?.some(({ ok }) => ok) ? [] : [x],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1], "set-up");
  if (outage) dns.status = 503;
  await turns(site, 2);
  dns.status = 204;
  await turns(site, 10);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

both("a held child outlasts one failed write of its replacement", async (fails) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ metadata }) => ({ children: [cm(`${metadata.name}old`)] }));
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) => {
    const isDone = read({ outcomes: true }).items?.some((it) => it.name === `${name}new` && it.ok);
    return { children: isDone ? [cm(`${name}new`)] : [cm(`${name}new`), cm(`${name}old`)] };
  };
  await site.upgradeWithLate(site.version(next), () => site.put("b", {}));
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP).sort(), site.held()?.length], [["anew", "bnew", "bold"], 1], "set-up");
  if (fails) site.faults.failing = [{ resource: "configmaps", name: "bnew", code: 500 }];
  site.server.patch(cm("bnew", "default").object, { data: { a: "drift" } });
  await turns(site, 2);
  site.faults.failing = [];
  await turns(site, 10);
  assert.equal(site.names(CONFIG_MAP).sort(), ["anew", "bnew", "bold"]);
});

both("a restored owner's held child outlasts an outage of the service that its plan writes to", async (outage) => {
  const dns = service();
  const plugin = ({ spec }, { read }) => {
    const { to } = JSON.parse(spec.plan);
    const isDone = read({ outcomes: true }).requests?.some(({ ok }) => ok);
    const others = isDone ? [] : read({ ...CONFIG_MAP, owned: true }).items.map((it) => it.metadata.name);
    return {
      requests: [{ name: "point", endpoint: "dns", method: "PUT", path: "/target", body: to }],
      children: [...new Set([to, ...others])].map((it) => cm(it, "default")),
    };
  };
  const scopes = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP], reads: [CONFIG_MAP], endpoints };
  const site = await siteOf(scopes, plugin, { hub: true, http: dns.http });
  await site.put("a", { to: "y" });
  await site.restart(() => site.replaceHub([{ ...A, spec: { plan: '{"to":"x"}' } }]));
  await turns(site, 2);
  assert.equal([site.names(CONFIG_MAP).sort(), site.held()?.length], [["x", "y"], 1], "set-up");
  if (outage) dns.status = 503;
  await site.restart();
  await turns(site, 2);
  dns.status = 204;
  await turns(site, 10);
  assert.equal(site.names(CONFIG_MAP).sort(), ["x", "y"]);
});

test("an edit drops a child that was held once, and then listed beside a write that always fails", async () => {
  const refused = cm("Not_A_Name");
  const version =
    (drops) =>
    ({ metadata: { name }, spec }, { read }) => {
      read({ outcomes: true });
      return { children: (JSON.parse(spec.plan).lists ?? !drops) ? [refused, cm(name)] : [] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP] }, version(false));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(version(true)), () => site.put("b", {}));
  assert.is(site.held().length, 1, "set-up");
  await site.put("b", { lists: true });
  await turns(site, 2);
  await site.put("b", { lists: false });
  assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
});

test.run();
