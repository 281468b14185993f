// The page as someone uses it who is looking for a fault: tabs, search, failures and a host that goes away.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startBrowser } from "./browser.js";
import {
  changedTo,
  definition,
  hookCall,
  inspect,
  limits,
  made,
  object,
  read,
  ref,
  seeing,
  trace,
  write,
} from "./traces.js";

const browser = await startBrowser();
const reconcilers = [{ name: "main", objects: 2, queue: { depth: 0, active: 0 } }];
const NARROW = { viewport: { width: 680, height: 500 } };
const BROKEN = { errors: ["no such size"] };

let inspector, page;
const record = (name, fields) => inspector.recorder.call(trace(name, fields));
const heading = (name, on = page) => on.getByRole("heading", { level: 1, name, exact: true }).waitFor();
const textOf = (selector) => page.locator(selector).first().innerText();

async function open(route = "", options) {
  page = await browser.open(`${inspector.url}&${route}`, options);
  await page.getByText("Live").waitFor();
}

function breakPolicy() {
  record("shop", { ...changedTo("?"), ...BROKEN });
  for (let count = 0; count < 30; count++) record("shop", { ...seeing("?"), ...BROKEN, causes: [{ type: "retry" }] });
}

test.before.each(async () => {
  inspector = await inspect([{ name: "copier", health: { state: "Ready" }, reconcilers }]);
  record("app");
  record("shop", { ...seeing("S"), ...made("shop-copy") });
});
test.after.each(async () => {
  await page.close();
  await inspector.close();
});
test.after(() => browser.close());

test("a row opens in a new tab, and so does a pasted address", async () => {
  await open();
  const click = page.locator(".row", { hasText: "shop" }).click({ modifiers: ["ControlOrMeta"] });
  const [tab] = await Promise.all([page.context().waitForEvent("page"), click]);
  await heading("ConfigMap default/shop", tab);
  await tab.goto("about:blank");
  await tab.goto(`${inspector.origin}/#kind=ConfigMap&name=app`);
  await heading("ConfigMap default/app", tab);
});

test("a locked page goes on to its object once it is given the token", async () => {
  page = await browser.open(`${inspector.origin}/#kind=ConfigMap&name=app`);
  await heading("This page needs its token");
  await page.goto(inspector.url);
  await heading("ConfigMap default/app");
});

test("failing objects are counted on their plugin's card and in the top bar", async () => {
  breakPolicy();
  await open();
  assert.match(await textOf(".bar"), "1 failing");
  await page.getByRole("region", { name: "copier" }).getByRole("button", { name: "1 failing" }).click();
  await page.locator(".row", { hasText: "app" }).waitFor({ state: "detached" });
  assert.match(await textOf(".row"), "default/shop");
});

test("identical retries are folded, and the change that broke the object is open", async () => {
  breakPolicy();
  await open("kind=ConfigMap&name=shop");
  assert.is(await page.locator(".call").count(), 3);
  assert.match(await textOf(".call"), "A retry after a failure · 30 times");
  assert.match(await textOf(".call[open]"), /quota changed.*"S"\s*"\?".*no such size/s);
});

test("an old call shows the same cause after twelve later calls", async () => {
  record("shop", changedTo("M"));
  record("shop", { ...changedTo("L"), ...made("shop-copy") });
  for (let count = 0; count < 12; count++) record("shop", { ...seeing("L"), causes: [{ type: "requeue" }] });
  await open("kind=ConfigMap&name=shop");
  assert.match(await textOf(".call[open]"), /"M"\s*"L"/);
});

test("a failure shows on the owner's child, and on the policy that caused it", async () => {
  breakPolicy();
  await open("kind=ConfigMap&name=shop-copy");
  assert.match(await textOf("main"), /Owned by ConfigMap default\/shop.*Failing.*quota changed.*no such size/s);
  await page.getByRole("link", { name: "Policy default/quota" }).click();
  await heading("Policy default/quota");
  assert.match(await textOf(".woken"), /default\/shop.*Failing.*no such size/s);
});

test("a child whose creation was refused shows what was sent, and why it was refused", async () => {
  const refusal = { reason: "Invalid", message: "size is too big" };
  const writes = [{ ...write("create", "big", undefined, { size: "XXL" }), refusal }];
  record("app", { writes, outcomes: [{ ...ref("big"), ok: false, ...refusal }] });
  await open("kind=ConfigMap&name=big");
  assert.match(await textOf("main"), /create refused.*size is too big.*No write to it has succeeded/s);
  assert.not.match(await textOf("main"), "as planned");
});

test("Enter straight after a search opens its match, and not the old list's first row", async () => {
  await open();
  // Holds the new list back until Enter has been pressed.
  let release;
  const pressed = new Promise((resolve) => (release = resolve));
  await page.route(/search=shop/, (route) => pressed.then(() => route.continue()));
  await page.getByRole("searchbox").fill("shop");
  await page.keyboard.press("Enter");
  release();
  await heading("ConfigMap default/shop");
});

test("a search finds a child, and a policy that has never changed", async () => {
  await open();
  for (const [name, kind] of Object.entries({ "shop-copy": "ConfigMap", quota: "Policy" })) {
    await page.getByRole("searchbox").fill(name);
    await page.keyboard.press("Enter");
    await heading(`${kind} default/${name}`);
  }
  assert.match(await textOf("main"), /Read by\s+ConfigMap default\/shop/i);
});

test("a box under Reads leads to the object that was read, or lists them", async () => {
  const zones = read({ apiVersion: "v1", kind: "Zone" }, { items: ["a", "b"].map((name) => object(name, {}, "Zone")) });
  record("shop", { reads: [...seeing("S").reads, zones] });
  await open("kind=ConfigMap&name=shop");
  const reads = page.getByRole("list", { name: "Reads" });
  await reads.getByRole("link", { name: "Zone" }).click();
  await page.locator(".related").first().waitFor();
  assert.equal(await page.locator(".related .name").allInnerTexts(), ["default/a", "default/b"]);
  await reads.getByRole("link", { name: "Policy" }).click();
  await heading("Policy default/quota");
});

test("on a narrow screen a link opens at the top, and a lost host is announced in view", async () => {
  const writes = Array.from({ length: 30 }, (_, index) => write("create", `part-${index}`, undefined, {}));
  record("shop", { writes: [...writes, write("update", "app", {}, {})] });
  record("app", { writes });
  await open("kind=ConfigMap&name=shop", NARROW);
  await page.locator(".write").getByRole("link", { name: "default/app" }).click();
  await heading("ConfigMap default/app");
  assert.is(await page.evaluate(() => scrollY), 0);

  await page.locator(".write").nth(29).scrollIntoViewIfNeeded();
  await inspector.close();
  const { y } = await page.getByText("The host does not answer").boundingBox();
  assert.ok((await page.evaluate(() => scrollY)) > 500 && y >= 0 && y < 100);
  assert.not.match(await textOf("main"), "In sync");
});

test("an error closes once the object is mended, even without a write", async () => {
  breakPolicy();
  await open("kind=ConfigMap&name=shop");
  record("shop", changedTo("S"));
  await page.getByText("In sync").waitFor();
  assert.match(await textOf(".call[open]"), /no change.*"\?"\s*"S"/s);
  assert.not.match(await textOf("main"), "no such size");
});

test("a failed download's message outlasts a refresh, until it is dismissed", async () => {
  await open("kind=ConfigMap&name=app");
  await page.route(/api\/recording/, (route) => route.continue({ url: `${inspector.origin}/api/recording?call=99` }));
  await page.getByRole("button", { name: "Download recording" }).click();
  const message = page.getByText("no longer holds that call");
  await message.waitFor();
  record("later");
  await page.getByText("default/later").waitFor();
  assert.ok(await message.isVisible());
  await page.getByRole("button", { name: "Dismiss" }).click();
  await message.waitFor({ state: "detached" });
});

test("Escape clears the search, and then returns to the plugins", async () => {
  await open("kind=ConfigMap&name=app");
  await page.getByRole("searchbox").fill("none");
  await page.getByText("Nothing matches").waitFor();
  await page.keyboard.press("Escape");
  await page.locator(".row").first().waitFor();
  await heading("ConfigMap default/app");
  await page.keyboard.press("Escape");
  await heading("Plugins");
});

test("a deleted object is listed, but not counted", async () => {
  record("app", { result: "gone" });
  await open();
  assert.equal([await textOf(".tally"), await page.locator(".row").count()], ["1 object", 2]);
});

test("a search from the graph adds no step to the history", async () => {
  record("shop", { reads: [read({ apiVersion: "v1", kind: "Zone" }, { items: [] })] });
  await open();
  await page.locator(".row", { hasText: "shop" }).click();
  await page.getByRole("link", { name: "Zone" }).click();
  await page.getByText("Nothing matches").waitFor();
  await page.goBack();
  await heading("Plugins");
});

test("an old token locks neither its own tab nor the others", async () => {
  await open("kind=ConfigMap&name=app");
  await page.goto("about:blank");
  await page.goto(`${inspector.origin}/#token=old&kind=ConfigMap&name=shop`);
  await heading("ConfigMap default/shop");
  await page.reload();
  await heading("ConfigMap default/shop");
});

test("without the host, the page shows no other object than its address names", async () => {
  await open("kind=ConfigMap&name=app");
  await inspector.close();
  await page.locator(".row", { hasText: "shop" }).click();
  await heading("ConfigMap shop");
  assert.not.match(await textOf("main"), "default/app");
  await page.getByRole("searchbox").fill("shop");
  await page.getByText("A search needs the host").waitFor();
});

test("a search takes a kind as kubectl does", async () => {
  const work = { apiVersion: "work.karmada.io/v1", kind: "Work", namespace: "east", name: "a" };
  record("app", { object: work });
  await open();
  const searches = {
    works: "east/a",
    policies: "default/quota",
    "works.work.karmada.io/a": "east/a",
    "cm/app": "default/app",
    "kind:works": "east/a",
  };
  for (const [words, place] of Object.entries(searches)) {
    await page.getByRole("searchbox").fill(words);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { level: 1, name: place }).waitFor();
  }
});

test("a row shows the end of a long reason", async () => {
  record("shop", { errors: [`cannot apply ${"a long name ".repeat(60)}: the port is taken`] });
  await open();
  const message = page.locator(".row .message");
  assert.match(await message.innerText(), /^cannot apply .*the port is taken$/);
  assert.ok(await message.evaluate((it) => it.scrollWidth <= it.clientWidth && it.clientHeight < 200));

  const rule = "must consist of lower case letters";
  record("shop", {
    errors: [`${"a long name ".repeat(9)}${rule} (e.g. 'a', regex used for validation is '${"(a)?".repeat(50)}')`],
  });
  await page
    .locator(".row")
    .getByText(new RegExp(`${rule}$`))
    .waitFor();
});

function denyAndGoOn() {
  const admission = { mode: "Enforce", hooks: [{ name: "check", type: "mutate", for: { kind: "ConfigMap" } }] };
  const { recorder } = inspector;
  recorder.installed(definition({ admission }), new Uint8Array(), limits);
  recorder.hook(hookCall("shop", { output: { deny: "too many replicas" } }));
  recorder.hook(hookCall("", { output: { deny: "no image" } }));
  for (let count = 0; count < 30; count++) {
    recorder.hook(hookCall("shop", { output: { warnings: ["mind the tag"] } }));
    recorder.hook(hookCall("shop"));
  }
}

test("a denial is found on its card, on its object's page and by a search, whatever came after it", async () => {
  denyAndGoOn();
  await open();
  assert.is(await page.locator("main .pill", { hasText: "denied" }).count(), 2);
  for (const words of ["is:denied", "is:failing", "plugin:copier is:denied"]) {
    await Promise.all([page.waitForResponse(/search=[^&]/), page.getByRole("searchbox").fill(words)]);
    await page.locator(".related", { hasText: "too many replicas" }).waitFor();
  }
  for (const reason of ["too many replicas", "no image"]) {
    await page.locator(".related", { hasText: reason }).click();
    await page.locator("main").getByText(reason).waitFor();
  }
});

test("at 375 px nothing overlaps or runs off, titles have room, and the focused row is in view", async () => {
  denyAndGoOn();
  breakPolicy();
  for (let index = 0; index < 1_200; index++)
    record(`a-${index}`, { concerns: [{ type: "warning", reason: "Odd", message: "" }] });
  await open("", { viewport: { width: 375, height: 600 } });
  const boxes = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  const parts = await boxes(".brand, .bar nav > *, #connection");
  for (const [index, a] of parts.entries()) {
    for (const b of parts.slice(index + 1))
      assert.ok(a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top);
  }
  assert.ok(
    await page.locator(".bar nav > *").evaluateAll((all) => all.every((it) => it.scrollWidth <= it.clientWidth + 1)),
  );
  for (const { width } of await boxes(".call .headline")) assert.ok(width > 200);

  await page.locator(".row").nth(3).focus();
  await page.evaluate(() => scrollTo(0, 250));
  for (let count = 0; count < 3; count++) await page.keyboard.press("ArrowUp");
  const isOnTop = await page.evaluate(() => {
    const { left, top } = document.activeElement.getBoundingClientRect();
    return document.activeElement.contains(document.elementFromPoint(left + 30, top + 8));
  });
  assert.ok(isOnTop);
  await page.keyboard.press("Enter");
  await heading("ConfigMap default/shop");
  assert.ok((await boxes(".node")).every(({ right }) => right <= 375));
  assert.is(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test.run();
