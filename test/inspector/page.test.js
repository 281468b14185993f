import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startBrowser } from "./browser.js";
import { definition, hookCall, inspect, limits, object, read, ref, trace, write } from "./traces.js";

const MARKUP = '<img src=x onerror="document.title=1">"&#';
const queue = { depth: 1234, active: 2 };
const health = { state: "Waiting", reason: "Forbidden", message: MARKUP };
const inspector = await inspect([{ name: "copier", health, reconcilers: [{ name: "main", objects: 10_001, queue }] }]);
const { recorder } = inspector;
const browser = await startBrowser();

const owns = [{ apiVersion: "v1", kind: "Secret", cluster: "edge" }];
recorder.installed(
  definition({ owns, serviceAccount: { namespace: "ops", name: "copier" } }),
  new Uint8Array(),
  limits,
);
for (let index = 0; index < 10_000; index++) recorder.call(trace(`app-${index}`));
recorder.call(
  trace(`z${MARKUP}`, {
    errors: [MARKUP],
    logs: [{ level: 1, message: MARKUP }],
    reads: [read({ kind: MARKUP, name: MARKUP }, { items: [] })],
    writes: [write("update", MARKUP, { [MARKUP]: 1 }, { [MARKUP]: MARKUP })],
    outcomes: Array.from({ length: 9 }, (_, index) => ({ ...ref(`${MARKUP}${index}`), cluster: "edge", ok: true })),
  }),
);

const heldChange = (action, name, fields) => {
  const owner = { reconciler: "main", key: `default/${name}` };
  return { id: `${action} ${name}`, action, target: ref(name), why: "upgrade", since: 1, ...owner, ...fields };
};

let page, other;
test.before.each(async () => void (page = await browser.open(inspector.url)));
test.after.each(() => page.close());
test.after(async () => {
  await other?.close();
  await browser.close();
  await inspector.close();
});

test("a plugin's card shows its health, scopes, queue and charts", async () => {
  const card = page.getByRole("region", { name: "copier" });
  assert.match(await card.innerText(), /Forbidden.*1,234 queued.*10,001 calls.*owns\s+Secret\s+edge.*ops\/copier/s);
  for (const path of await card.locator(".chart path").all()) assert.match(await path.getAttribute("d"), /^M/);
  assert.equal(page.problems, []);
});

test("of 10,000 objects the failing one is first, and any is found by keyboard", async () => {
  await page.getByText("10,001 objects").first().waitFor();
  assert.match(await page.locator(".row").first().innerText(), "default/z<img");
  assert.is(await page.locator(".row").count(), 100);
  await page.keyboard.press("/");
  await page.keyboard.type("app-777");
  await page.getByText("11 objects").waitFor();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "ConfigMap default/app-7770" }).waitFor();
  for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  assert.match(download.suggestedFilename(), /^configmap-app-7770-\d+\.json$/);
  await page.keyboard.press("Escape");
  await page.getByRole("heading", { name: "Plugins" }).waitFor();
});

test("a cluster's text is shown as text, and links to children on other clusters work", async () => {
  await page.locator(".row").first().click();
  await page.getByRole("button", { name: "4 more" }).click();
  for (const part of ["h1", ".node b", ".problem", ".log", "ins", ".path"]) {
    assert.match(await page.locator(`main ${part}`).first().innerText(), "<img src=x");
  }
  assert.is(await page.locator("img").count(), 1);
  await page.locator("a.node", { hasText: `${MARKUP}8` }).click();
  await page.getByRole("heading", { name: /^Owned by ConfigMap default\/z</ }).waitFor();
  assert.equal(page.problems, []);
});

test("a new call appears by itself, and leaves focus and open sections as they were", async () => {
  await page.goto(`${inspector.origin}/#kind=ConfigMap&name=app-5`);
  const button = page.getByRole("button", { name: "Download recording" });
  await button.focus();
  const id = await button.getAttribute("data-download");
  recorder.call(trace("app-5", { causes: [{ type: "requeue" }] }));
  await page.getByText("Its requeueAfter time came").waitFor();
  assert.equal(
    await page.evaluate(() => [document.activeElement.dataset.download, document.activeElement.checkVisibility()]),
    [id, true],
  );
});

test("the token leaves the address bar and outlasts a reload; without it the page is locked", async () => {
  await page.reload();
  await page.getByText("Live").waitFor();
  assert.not.match(page.url(), "token");
  const stranger = await browser.open(page.url());
  await stranger.getByText("This page needs its token").waitFor();
  assert.is(await stranger.locator(".row").count(), 0);
  await stranger.close();
});

test("the token outlasts a reload that comes before the host's first answer", async () => {
  const early = await browser.open(inspector.origin);
  await early.getByText("This page needs its token").waitFor();
  await early.route("**/api/**", (route) => route.abort());
  await early.goto(inspector.url);
  await early.waitForURL((url) => !url.hash.includes("token"));
  await early.reload();
  await early.getByText("Offline").waitFor();
  await early.unrouteAll();
  await early.getByText(/Live|Locked/).waitFor();
  assert.is(await early.getByText("Live").count(), 1);
  await early.close();
});

test("it follows the system's light or dark scheme", async () => {
  const redOf = (property) =>
    page.evaluate((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name])), property);
  for (const [colorScheme, sign] of [
    ["light", 1],
    ["dark", -1],
  ]) {
    await page.emulateMedia({ colorScheme });
    assert.ok(sign * ((await redOf("backgroundColor")) - (await redOf("color"))) > 150);
  }
});

test("a card shows a held upgrade, orphans, endpoints and hooks, and leads to a denied object and its recording", async () => {
  const held = { token: "3f9c" };
  const changes = Array.from({ length: 412 }, (_, index) => heldChange("delete", `${MARKUP}${index}`));
  const upgrade = { tokens: [{ serial: 1, ...held }], changes, others: [], unlisted: 0 };
  const holds = () => ({ record: { upgrade }, settings: { approvals: [] } });
  const states = [
    { name: "copier", phase: "Refused", reason: "UpgradeHeld", message: "too many", held, orphans: 3 },
    { name: "broken", phase: "Refused", reason: "InvalidConfig", message: "bad config" },
  ];
  other = await inspect([{ name: "copier", health: { state: "Ready" }, reconcilers: [] }], () => states, holds);
  const endpoints = [{ name: "vault", methods: ["GET", "PUT"], url: "https://vault.test/T0KEN/", sensitive: false }];
  const patches = [{ apiVersion: "apps/v1", kind: "Deployment", subresources: ["scale"] }];
  const admission = { mode: "Enforce", hooks: [{ name: "check", type: "mutate", for: { kind: "ConfigMap" } }] };
  other.recorder.installed(definition({ endpoints, admission, patches }), new Uint8Array(), limits);
  other.recorder.exchange({ plugin: "copier", endpoint: "vault", method: "GET", status: 503, ms: 12 });
  other.recorder.hook(hookCall("bad", { output: { deny: MARKUP } }));
  other.recorder.hook(hookCall("app", { output: { object: object("app", { data: { port: "80" } }) } }));
  const request = { name: "save", endpoint: "vault", method: "PUT", path: "/apps/a", body: "hello" };
  other.recorder.call(
    trace("app", {
      reads: [read({ http: { endpoint: "vault", path: "/v1/db" } }, { status: 404 })],
      requests: [{ request, outcome: { ok: true, status: 201 }, sensitive: false }],
    }),
  );
  await page.close();
  page = await browser.open(other.url);
  const card = page.getByRole("region", { name: "copier" });
  const text = await card.innerText();
  assert.match(text, /UpgradeHeld.*412 deletes.*1–50 of 412.*<img src=x.*approve=3f9c.*3 orphans.*children copier/is);
  assert.match(text, /vault.test\s+1 failed.*last 503.*mutates ConfigMap.*1 denied · 1 changed/s);
  assert.match(text, /patches\s+Deployment\s*and its scale/);
  assert.not.match(text, "T0KEN");
  assert.match(await page.getByRole("region", { name: "broken" }).innerText(), /InvalidConfig.*bad config/s);

  await card.getByText("denied", { exact: true }).click();
  await card.getByRole("link", { name: "default/bad" }).click();
  await page.getByRole("heading", { name: "Admission and conversion" }).waitFor();
  await page.getByText(MARKUP).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download recording").click()]);
  assert.is(JSON.parse(fs.readFileSync(await download.path(), "utf8")).hook.verdict, "denied");

  await page.getByRole("link", { name: "default/app" }).click();
  await page.getByText("GET /v1/db · 404").waitFor();
  assert.match(await page.getByRole("list", { name: "Writes" }).innerText(), /Endpoint vault\s+sent\s+PUT \/apps\/a/);
  await page.setViewportSize({ width: 420, height: 900 });
  const headline = page.locator(".headline", { hasText: "create by ana · hook check" });
  assert.ok(await headline.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth));
  assert.match(
    await page.locator("main").innerText(),
    /PUT \/apps\/a to endpoint vault.*answered 201.*hello.*changed/s,
  );
  assert.equal(page.problems, []);
});

test("all of a hold of 10,000 changes can be paged and searched, also what its record has no room for", async () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `app-${index}`);
  const others = names.slice(0, 2_000).map((name) => heldChange("update", name, { details: ["/size"] }));
  const tokens = (token) => [{ serial: 1, token }];
  const record = {
    upgrade: {
      revision: "next",
      tokens: tokens("3f9c"),
      changes: [heldChange("delete", "x")],
      others,
      unlisted: 8_000,
    },
    deletes: {
      tokens: tokens("77aa"),
      changes: ["lost", "x"].map((name) => heldChange("delete", name, { why: "ownerMissing" })),
    },
  };
  const states = [{ name: "copier", phase: "Refused", reason: "UpgradeHeld", message: "held" }];
  const settings = { approvals: [] };
  const big = await inspect(
    [],
    () => states,
    () => ({ record, settings }),
  );
  await page.goto(big.url);
  await page.getByText("8,000 more writes need no approval").waitFor();
  assert.match(
    await page.locator("main").innerText(),
    /\/size.*Held because the owner is missing.*copier --running.*=77aa/s,
  );

  const traces = names.map((name) =>
    trace(name, { writes: [write("update", name, { size: "S" }, { size: `of ${name}.` })] }),
  );
  await big.recorder.upgrades.add("copier", traces, "next");
  const upgrade = page.locator(".part", { hasText: "Held upgrade: 1 delete, 10,000 writes" });
  await upgrade.getByRole("button", { name: "Next" }).click();
  await upgrade.getByText("51–100 of 10,001").waitFor();
  await upgrade.getByRole("searchbox").pressSequentially("configmaps .size default/app-9999");
  await upgrade.getByText("1 change", { exact: true }).waitFor();
  assert.match(await upgrade.innerText(), /update ConfigMap default\/app-9999.*\.size\s+"S"\s*"of app-9999\."/s);
  assert.is((await big.get("why?kind=cm&name=x")).held.length, 1, "both holds would delete it, and it is listed once");
  await big.close();
});

test("it says so when the host stops answering", async () => {
  const brief = await inspect();
  await page.goto(brief.url);
  await page.getByText("No plugins are running").waitFor();
  await brief.close();
  await page.getByText("The host does not answer").waitFor();
});

test.run();
