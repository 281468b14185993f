// Secrets on a real API server, under the bundled plugins: what the page shows, and what a recording holds.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readDocument } from "#host/base/documents.js";
import { startCluster } from "../support/cluster.js";
import { reconcilium, scratchFolder, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { startBrowser } from "./browser.js";
import { object, ref } from "./traces.js";

const WORK = { apiVersion: "work.open-cluster-management.io/v1", kind: "ManifestWork", namespace: "default" };
let cluster, host, browser, url;

test.before(async () => {
  [cluster, browser] = await Promise.all([startCluster(), startBrowser()]);
  const crd = await readDocument(fileURLToPath(import.meta.resolve("#host/demo/crds/manifestworks.yaml")));
  await cluster.installCrds([crd.value]);
  const plugins = [
    { name: "work", source: { bundled: "manifest-work" }, clusters: ["hub"], config: { clusterName: "default" } },
    { name: "reloader", source: { bundled: "reloader" } },
  ];
  const args = ["--inspect", "0", "--cluster", `hub=${cluster.kubeconfig}`];
  host = await startHost({ kubeconfig: cluster.kubeconfig, plugins, args });
  ({ url } = await host.logged(/"message":"inspector"/));
});

test.after(async () => {
  await browser?.close();
  await host?.stop();
  await cluster?.stop();
});

function createWork(name, manifests, manifestConfigs) {
  const { namespace, ...type } = WORK;
  return cluster.create({ ...type, metadata: { namespace, name }, spec: { workload: { manifests }, manifestConfigs } });
}

/** The object's page once it has `text`, closed sections included, and every recording that the page offers. */
async function everythingAbout(kind, name, text) {
  const page = await browser.open(`${url}&kind=${kind}&name=${name}`);
  await page.locator("main").getByText(text).first().waitFor();
  const texts = [await page.locator("body").textContent()];
  const { origin, hash } = new URL(url);
  const headers = { authorization: `Bearer ${hash.replace("#token=", "")}` };
  const calls = await page.locator("[data-download]").evaluateAll((all) => all.map(({ dataset }) => dataset.download));
  for (const call of calls) {
    const recording = await (await fetch(`${origin}/api/recording?call=${call}`, { headers })).json();
    if (recording.request) texts.push(JSON.stringify({ ...recording, module: undefined }));
  }
  await page.close();
  assert.ok(texts.length > 1, "there was no recording to look at");
  return texts.join("\n");
}

async function saveAndReplay(subject) {
  const file = path.join(scratchFolder(), "call.json");
  const saved = await reconcilium(["why", subject, "--inspector", url, "--save", file]);
  assert.is(saved.code, 0, saved.stderr);
  const { code, stdout } = await reconcilium(["replay", file]);
  assert.is(code, 0, stdout);
  return JSON.parse(fs.readFileSync(file, "utf8"));
}

test("the value of a misspelt Secret in a work is neither on the page nor in a recording", async () => {
  const manifests = {
    field: object("field", { stringdata: { password: "swordfish" } }, "Secret"),
    kind: object("kind", { data: { password: btoa("swordfish") } }, "secret"),
    letters: object("letters", { data: { password: btoa("swordfish") } }, "Secert"),
    indented: object("", { metadata: { name: "indented", data: { password: btoa("swordfish") } } }, "Secret"),
  };
  for (const [name, manifest] of Object.entries(manifests)) await createWork(name, [manifest]);
  for (const name of Object.keys(manifests)) {
    assert.not.match(await everythingAbout("ManifestWork", name, "Failing"), /swordfish|c3dvcmRmaXNo/);
  }
});

test("no earlier value of a rotated Secret comes back through a work's status, and the call replays", async () => {
  const valueAt = (round) => btoa(`rotated-${round}`);
  await createWork(
    "feedback",
    [object("rotated", { data: { password: valueAt(0) } }, "Secret")],
    [
      {
        resourceIdentifier: { resource: "secrets", namespace: "default", name: "rotated" },
        updateStrategy: { type: "CreateOnly" },
        feedbackRules: [{ type: "JSONPaths", jsonPaths: [{ name: "password", path: ".data.password" }] }],
      },
    ],
  );
  for (let round = 0; round <= 14; round++) {
    if (round > 0) await cluster.patch(ref("rotated", "Secret"), { data: { password: valueAt(round) } });
    const status = async () => JSON.stringify((await cluster.get({ ...WORK, name: "feedback" })).status ?? {});
    await until(`the work reports value ${round}`, async () => (await status()).includes(valueAt(round)));
  }
  const shown = await everythingAbout("ManifestWork", "feedback", "In sync");
  assert.not.match(shown, new RegExp(`rotated-\\d|${btoa("rotated-0").slice(0, 10)}`));
  await saveAndReplay("manifestwork/feedback");
});

test("a Secret whose value is also its name leaves that name whole, and the call replays", async () => {
  await cluster.create(object("postgres", { stringData: { username: "postgres", password: "swordfish" } }, "Secret"));
  const labels = { "reconcilium.dev/reload": "true" };
  const containers = [{ name: "db", image: "db", envFrom: [{ secretRef: { name: "postgres" } }] }];
  await cluster.create({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace: "default", name: "db", labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  });
  assert.not.match(await everythingAbout("Deployment", "db", "1 write"), /swordfish|c3dvcmRmaXNo|\[redacted\]/);
  assert.match((await saveAndReplay("deployment/db")).request, '"secretRef":{"name":"postgres"}');
});

test.run();
