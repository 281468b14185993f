// What the page says of objects and of holds, with a real host under -f.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { standInCrd, startCluster } from "../support/cluster.js";
import { pluginDocument, reconcilium, scratchFolder, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { startBrowser } from "./browser.js";
import { object, ref } from "./traces.js";

const WIDGET = { apiVersion: "example.com/v1", kind: "Widget" };
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount" };
const MANIFEST = {
  abi: 1,
  name: "echo",
  version: "1.0.0",
  language: "typescript",
  config: { type: "object" },
  reconcilers: [{ name: "main", for: { ...WIDGET, labelSelector: "echo" } }],
  reads: [{ apiVersion: "v1", kind: "Secret" }],
  owns: [CONFIG_MAP, { apiVersion: "v1", kind: "Secret" }],
  endpoints: [{ name: "api", methods: ["GET", "PUT", "DELETE"] }],
};
// Each Widget holds its own plan, and perhaps another for a later version.
const SOURCE = `import { config, get, tryHttpGet } from "reconcilium/plugin";
export function reconcile({ spec }: any) {
  if (spec.get) tryHttpGet("api", spec.get);
  if (spec.crash) return spec.crash.not.there;
  if (config().next) return spec.next ?? spec.plan;
  if (spec.copy) return { children: [{ ...spec.copy, data: { a: get("v1", "Secret", "key")!.data!.a + "!" } }] };
  return spec.plan;
}`;

const folder = scratchFolder();
const file = path.join(folder, "plugins.json");
// It answers with the status that its path names, and never at any other path.
const service = http.createServer(
  ({ url }, response) => Number(url.slice(1)) && response.writeHead(+url.slice(1)).end(),
);
const plugins = {
  echo: { source: { file: "echo/echo.wasm" } },
  janitor: { source: { bundled: "janitor" }, config: { kinds: [CONFIG_MAP] } },
  mirror: { source: { bundled: "mirror" }, config: { sourceNamespace: "default" } },
  reloader: { source: { bundled: "reloader" } },
};
let cluster, host, browser, url, page;

function change(name, fields) {
  Object.assign(plugins[name], fields);
  const items = Object.entries(plugins).map(([name, { metadata, ...spec }]) => ({
    ...pluginDocument(spec),
    metadata: { name, ...metadata },
  }));
  fs.writeFileSync(`${file}.draft`, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  fs.renameSync(`${file}.draft`, file);
}

async function buildEcho() {
  const source = path.join(folder, "echo");
  fs.mkdirSync(source);
  fs.writeFileSync(path.join(source, "plugin.yaml"), JSON.stringify(MANIFEST));
  fs.writeFileSync(path.join(source, "index.ts"), SOURCE);
  const { code, stderr } = await reconcilium(["build", source]);
  assert.is(code, 0, stderr);
}

test.before(async () => {
  const listening = once(service.listen(0, "127.0.0.1"), "listening");
  [cluster, browser] = await Promise.all([startCluster(), startBrowser(), buildEcho(), listening]);
  await cluster.installCrds([standInCrd(WIDGET.apiVersion, WIDGET.kind)]);
  change("echo", { endpoints: { api: { url: `http://127.0.0.1:${service.address().port}` } } });
  host = await startHost({ kubeconfig: cluster.kubeconfig, files: [file], args: ["--inspect", "0"] });
  ({ url } = await host.logged(/"message":"inspector"/));
  page = await browser.open(url);
});

test.after(async () => {
  service.close().closeAllConnections();
  await browser?.close();
  await host?.stop();
  await cluster?.stop();
});

const labelled = (name, labels, kind, annotations) =>
  object(name, { metadata: { namespace: "default", name, labels, annotations } }, kind);
const widget = (name, spec) => cluster.apply({ ...labelled(name, { echo: "" }), ...WIDGET, spec });
const condition = (type, status) => ({ status: { conditions: [{ type, status, reason: "Why", message: "so" }] } });
const request = (at) => ({ requests: [{ name: "save", endpoint: "api", method: "PUT", path: at, repeatAfter: 600 }] });

/** Asks the host again and again, sooner than the page would, until that part of the page matches. */
async function shows(route, selector, pattern) {
  let text;
  await page.goto(`${new URL(url).origin}/#${route}`);
  await until(`${selector} matches`, async () => {
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await page.waitForResponse(/api\/objects/);
    return pattern.test((text = (await page.locator(selector).allInnerTexts()).join("\n")));
  }).catch(() => assert.match(text, pattern, `${pattern} is not in: ${text}`));
  return text;
}
const about = (kind, name, pattern) => shows(`kind=${kind}&name=${name}`, "main", pattern);
const listed = (words, pattern) => shows(`search=${encodeURIComponent(words)}`, "#objects", pattern);

test("an object with a Warning, a bad condition or an unfinished request is not in sync, and its row says why", async () => {
  const warning = { events: [{ type: "Warning", reason: "Odd", message: "look here" }] };
  const cases = {
    unready: [{ plan: condition("Ready", "False") }, /Ready is False \(Why\): so/],
    unsure: [{ plan: condition("Ready", "Unknown") }, /Ready is Unknown/],
    degraded: [{ plan: condition("Degraded", "True") }, /Degraded is True/],
    warned: [{ plan: warning }, /Odd: look here/],
    forbidden: [{ get: "/403", plan: condition("Ready", "False") }, /Ready is False \(Why\).*answered 403/s],
    quiet: [{ get: "/500", plan: {} }, /ReadFailed: cannot GET "\/500".*answered 500/],
    refused: [{ plan: request("/422") }, /answered 422/],
    hanging: [{ plan: request("/never") }, /not all of its requests/],
    crashing: [{ crash: {} }, /TypeError.* at index\.ts:4:/],
  };
  for (const [name, [spec]] of Object.entries(cases)) await widget(name, spec);
  await widget("healthy", { get: "/404", plan: { ...condition("Degraded", "False"), ...request("/200") } });
  await cluster.create(labelled("banana", { "reconcilium.dev/ttl": "banana" }));
  const pattern = { "reconcilium.dev/mirror-to": "((" };
  await cluster.create(labelled("brackets", { "reconcilium.dev/mirror": "true" }, "Secret", pattern));

  for (const [name, [, message]] of Object.entries(cases)) {
    await listed(`widgets/${name}`, message);
    assert.not.match(await about("Widget", name, message), "In sync");
  }
  await listed("is:warning", /banana.*InvalidTTL: .*write a second or more.*brackets.*InvalidPattern/s);
  assert.not.match(await listed("InvalidTTL", /^1 object.*banana/s), "brackets");
  await about("Widget", "healthy", /In sync/);
  assert.match(await page.locator("main").textContent(), /repeated after 600 s.*answered 200/s);
  await about("Widget", "hanging", /Endpoint api\s+pending/);
  await about("Widget", "forbidden", /\.reason/);
  assert.match(
    await page.locator("main").textContent(),
    /\.reason"Why".*\.status"False"|\.status"False".*\.reason"Why"/s,
  );

  // The Event is not sent again, and a plan with no status leaves the condition.
  await widget("warned", { plan: warning, edit: 1 });
  await about("Widget", "warned", /Warning\s+Odd: look here.*\.spec\.edit/s);
  await widget("unready", { plan: { children: [] } });
  await about("Widget", "unready", /Warning\s+Ready is False.*\.spec\.plan/s);
  await widget("warned", { plan: { children: [] } });
  await about("Widget", "warned", /In sync/);
});

test("a child that stays says why and how to go on, and is no failure", async () => {
  const children = [
    { object: object("pin", {}, "Secret"), generate: { a: { length: 9 } } },
    { object: object("left"), onRemoval: "orphan" },
    { object: object("", { metadata: { name: "slow", finalizers: ["example.com/wait"] } }) },
  ];
  await widget("keeper", { plan: { children } });
  await about("Widget", "keeper", /In sync/);
  await widget("keeper", { plan: { children: [] } });
  assert.not.match(await about("Widget", "keeper", /Warning\s+ChildKept.*goes with its owner/s), "Failing");
  assert.not.match(await about("Secret", "pin", /Kept: no plan could bring its content back/), "Failing");
  await about("ConfigMap", "left", /released ConfigMap default\/left\s+It stays/);
  await about("ConfigMap", "slow", /began to delete ConfigMap default\/slow\s+It was left terminating/);
});

test("an object that loses its label is no longer selected, and only one that is known to be deleted is called so", async () => {
  const labels = { "reconcilium.dev/reload": "true" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "a", image: "a" }] } };
  const web = { ...labelled("web", labels, "Deployment"), apiVersion: "apps/v1" };
  await cluster.create({ ...web, spec: { selector: { matchLabels: labels }, template } });
  const far = { ...CONFIG_MAP, metadata: { namespace: "kube-public", name: "far" } };
  const leaver = await widget("leaver", { plan: { children: [{ object: far }] } });
  await cluster.create(labelled("brief", { "reconcilium.dev/ttl": "1s" }));
  await about("Deployment", "web", /In sync/);
  await about("Widget", "leaver", /In sync/);

  for (const it of [web, leaver]) await cluster.patch(it, { metadata: { labels: null } });
  assert.not.match(await about("Deployment", "web", /No longer selected.*web is no longer selected/s), /delete|gone/i);
  assert.not.match(await about("Widget", "leaver", /No longer selected.*it still exists/s), /delete|gone/i);
  await cluster.delete(leaver);
  await about("Widget", "leaver", /Gone.*leaver was deleted/s);
  await about("ConfigMap", "brief", /janitor \/ \S+\s+Gone.*brief was deleted/s);
});

test("a held upgrade lists all that approve does, is found by a search, and says what to put in the file", async () => {
  const names = Array.from({ length: 25 }, (_, index) => `old-${index}`);
  for (const name of names) await cluster.create(labelled(name, { "reconcilium.dev/ttl": "1s" }, ACCOUNT.kind));
  const newest = await cluster.get(ref(names.at(-1), ACCOUNT.kind));
  await until("all have expired", () => Date.now() > Date.parse(newest.metadata.creationTimestamp) + 2_000);
  change("janitor", { config: { kinds: [CONFIG_MAP, ACCOUNT] } });

  const card = "section[aria-label=janitor]";
  assert.not.match(await shows("", card, /25 deletes.*add the annotation to the Plugin in its file/is), "kubectl");
  const flags = ["--kubeconfig", cluster.kubeconfig, "--namespace", "default", "-o", "json"];
  const { held, token } = JSON.parse((await reconcilium(["approve", "janitor", ...flags])).stdout);
  const places = await page.locator(`${card} .held-list .ref`).allInnerTexts();
  assert.equal(
    places,
    names.map((name) => `ServiceAccount default/${name}`),
  );
  assert.equal(
    held.map(({ target }) => target.name),
    names,
  );
  const { metadata } = parse(await page.locator(`${card} .command`).innerText());
  assert.is(metadata.annotations["reconcilium.dev/approve"], token);

  await listed("old-24", /old-24.*it would delete this/s);
  await about("ServiceAccount", "old-24", /The new version of janitor would:\s+delete/);
  change("janitor", { metadata });
  assert.not.match(await shows("", card, /janitor\s+Ready/), /held/i);
  await until("they are deleted", async () => !(await cluster.get(newest)));
});

test("a held upgrade shows each field that would change, but nothing that either version made from a Secret", async () => {
  const child = (name, data) => ({ object: object(name, { data }) });
  await cluster.create(object("key", { stringData: { a: "swordfish" } }, "Secret"));
  await widget("derived", { copy: object("digest"), next: { children: [child("digest", { a: "plain" })] } });
  await widget("sized", {
    plan: { children: [child("size", { size: "small" }), child("spare")] },
    next: { children: [child("size", { size: "large" })] },
  });
  await widget("undone", {
    plan: {},
    next: { requests: [{ name: "drop", endpoint: "api", method: "DELETE", path: "/200" }] },
  });
  for (const name of ["derived", "sized", "undone"]) await about("Widget", name, /In sync/);
  change("echo", { config: { next: true } });

  const card = "section[aria-label=echo]";
  const text = await shows(
    "",
    card,
    /delete ConfigMap default\/spare.*It would also.*\.data\.size\s+"small"\s*"large"/s,
  );
  assert.match(text, /default\/digest.*\.data\.a\s+"\[masked\]"/s);
  assert.match(text, /The last good version keeps running.*send DELETE "drop"/s);
  assert.not.match(text, btoa("swordfish"));
  await about("Widget", "sized", /Held\s+a held upgrade would delete ConfigMap default\/spare/);
  await about("Widget", "healthy", /In sync\s+.*last good version.*UpgradeHeld/);
  change("echo", { config: {} });
  assert.not.match(await shows("", card, /echo\s+Ready/), /held/i);
});

test("nothing of a suspended plugin is in sync, and it is again once the plugin has looked", async () => {
  await about("Widget", "sized", /In sync/);
  change("echo", { suspend: true });
  await host.logged(/plugin suspended/);
  await cluster.delete(ref("size"));
  assert.not.match(await about("Widget", "sized", /Not checked.*Suspended/s), "In sync");
  await listed("plugin:echo is:ok", /Nothing matches/);
  change("echo", { suspend: false });
  await about("Widget", "sized", /In sync/);
  assert.ok(await cluster.get(ref("size")));
  assert.equal(page.problems, []);
});

test.run();
