import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith } from "../sdk/guest.js";
import { standInCrd, startCluster } from "../support/cluster.js";
import {
  killLaunched,
  launchReconcilium,
  reconcilium,
  scratchFolder,
  startHost,
  writePlugins,
} from "../support/host.js";
import { until } from "../support/until.js";
import { scripted } from "../support/wat.js";
import { withManifest } from "#host/catalog/manifest.js";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const folder = path.join(scratchFolder(), "replicator");
let cluster;

test.before(async () => {
  cluster = await startCluster({ audit: true });
  await reconcilium(["init", folder]);
  for (const [name, team] of Object.entries({ one: "red", two: "red", three: "blue" })) {
    await cluster.namespace(name, { team });
  }
  const metadata = { namespace: "default", name: "settings", labels: { replicate: "true" } };
  await cluster.create({ ...CONFIG_MAP, metadata, data: { colour: "green" } });
});
test.after(killLaunched);
test.after(() => cluster?.stop());

const diff = (plugins, ...args) =>
  reconcilium(["diff", "-f", writePlugins(plugins), "--kubeconfig", cluster.kubeconfig, ...args]);
const copyIn = (namespace) => cluster.get({ ...CONFIG_MAP, namespace, name: "settings" });

/** A plugin that gives this plan for the one labelled ConfigMap. */
function planning(plan) {
  const reconcilers = [{ name: "main", for: { ...CONFIG_MAP, labelSelector: "replicate" } }];
  const manifest = { abi: 1, name: "fixed", version: "1.0.0", reconcilers, owns: [{ apiVersion: "v1", kind: "*" }] };
  return [{ name: "fixed", module: withManifest(scripted(plan), manifest) }];
}

test("the writes that diff predicts for a config change are those that run then sends", async () => {
  const file = path.join(scratchFolder(), "replicator.wasm");
  await reconcilium(["build", folder, "-o", file]);
  const selecting = (namespaces) => [{ name: "replicator", module: fs.readFileSync(file), config: { namespaces } }];
  const first = await startHost({ kubeconfig: cluster.kubeconfig, plugins: selecting("team=red") });
  await until("the copies are made", async () => (await copyIn("one")) && copyIn("two"));
  await first.stop();
  assert.equal(await diff(selecting("team=red")).then(({ code, stdout }) => [code, stdout]), [
    0,
    "1 object planned: no changes\n",
  ]);

  await cluster.patch({ ...CONFIG_MAP, namespace: "default", name: "settings" }, { data: { colour: "pink" } });
  const changed = selecting("team,kubernetes.io/metadata.name!=one");
  const since = await cluster.auditMark();
  const [text, json] = [await diff(changed), await diff(changed, "-o", "json")];
  const sent = (await cluster.audit({ since, user: "host" })).filter(
    ({ verb }) => !["get", "list", "watch"].includes(verb),
  );
  assert.equal([sent.length, await cluster.writes({ since })], [6, []]);
  assert.equal([text.code, json.code], [1, 1]);
  assert.match(text.stdout, /^- delete ConfigMap one\/settings .*\+ create ConfigMap three.*~ update ConfigMap two/s);
  assert.match(text.stdout, '~ .data.colour: "green" → "pink"');
  assert.match(text.stdout, "1 to delete, 1 to create, 1 to change");

  const annotations = { "reconcilium.dev/approve": JSON.parse(json.stdout).held[0].token };
  const second = await startHost({ kubeconfig: cluster.kubeconfig, plugins: [{ ...changed[0], annotations }] });
  await until("run has caught up", async () => (await diff(changed)).code === 0);
  await second.stop();
  const actionOf = ({ verb, code }) => (verb === "delete" ? verb : code === 201 ? "create" : "update");
  const written = (await cluster.writes({ since })).filter(({ name }) => name !== "reconcilium.holds.replicator");
  assert.equal(
    written.map((write) => `${actionOf(write)} ${write.namespace}/${write.name}`).sort(),
    JSON.parse(json.stdout)
      .writes.map(({ action, target }) => `${action} ${target.namespace}/${target.name}`)
      .sort(),
  );
});

test("diff masks Secrets, and shows what goes into a Namespace that is yet to be made", async () => {
  const children = [
    { object: { apiVersion: "v1", kind: "Namespace", metadata: { name: "new" } } },
    ...["new", "default"].map((namespace) => ({
      object: { apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "s" }, stringData: { word: "hunter2" } },
    })),
    { object: { ...CONFIG_MAP, metadata: { name: "app" }, data: { url: "db://app:hunter2@db", size: "L" } } },
  ];
  const { code, stdout } = await diff(planning({ children, requeueAfter: 0.1 }));
  assert.is(code, 1, stdout);
  assert.match(stdout, /create Secret new\/s .*not checked/);
  assert.match(stdout, '.data.word: "[masked]"');
  assert.not.match(stdout, /hunter2|aHVudGVyMg/);
  for (const line of ['.data.size: "L"', '.data.url: "db://app:[masked]@db"', '[0].kind: "ConfigMap"']) {
    assert.match(stdout, line);
  }

  const shown = (await diff(planning({ children }), "--show-secrets")).stdout;
  assert.match(shown, /db:\/\/app:hunter2@db.*\.data\.word: "aHVudGVyMg=="/s);
  assert.not.match(shown, "[masked]");
});

test("diff exits with 2 where a write would be refused, a call fails or the server is away", async () => {
  const invalid = await diff(planning({ children: [{ object: { ...CONFIG_MAP, metadata: { name: "Bad Name" } } }] }));
  assert.equal([invalid.code, /Bad Name.*invalid/.test(invalid.stdout)], [2, true]);
  const failing = await diff(planning("nonsense"));
  assert.equal([failing.code, /not valid JSON/.test(failing.stdout)], [2, true]);
  await cluster.plane.stopApiServer();
  const away = await diff(planning({}));
  await cluster.plane.start();
  assert.equal([away.code, away.signal, /cannot reach/.test(away.stderr)], [2, null, true], away.stderr);
});

const prints = (dev, stream, pattern) =>
  until(`dev prints ${pattern}`, () => pattern.test(dev[stream])).catch(() =>
    assert.unreachable(dev.stderr + dev.stdout),
  );

test("dev swaps in each build that compiles, and prints the writes and logs of its calls", async () => {
  const source = path.join(folder, "index.ts");
  const original = fs.readFileSync(source, "utf8");
  const config = path.join(scratchFolder(), "config.yaml");
  fs.writeFileSync(config, "namespaces: team=red\n");
  const dev = launchReconcilium(["dev", folder, "--kubeconfig", cluster.kubeconfig, "--config", config]);
  await prints(dev, "stdout", /\+ create ConfigMap one\/settings/);
  assert.match(dev.stderr, /inspector: http:\/\/127\.0\.0\.1:/);

  fs.writeFileSync(source, original.replace("plan.own(copy)", "plan.own(cpy)"));
  await prints(dev, "stderr", /index\.ts:\d+.*cpy[^]*the last good build keeps running/);
  const edit = 'copy.labels.set("edition", "2"); log.info("copied"); plan.own(copy)';
  fs.writeFileSync(source, original.replace("plan.own(copy)", edit).replace("list,", "list, log,"));
  await prints(dev, "stdout", /info: copied[^]*\+ \.metadata\.labels\.edition: "2"/);
  dev.child.kill("SIGINT");
  assert.is((await dev.exited).code, 0);
});

test("dev applies a module's CRD, serves its hooks, calls its endpoint, and prints the server's warnings", async () => {
  const requests = [];
  const service = http.createServer(
    (request, response) => (requests.push(`${request.method} ${request.url}`), response.end()),
  );
  await once(service.listen(0, "127.0.0.1"), "listening");
  const NOTE = { apiVersion: "dev.example.com/v1", kind: "Note" };
  const manifest = {
    ...{ abi: 1, name: "notes", version: "1.0.0", crds: ["crd.json"], reads: [CONFIG_MAP], patches: [CONFIG_MAP] },
    reconcilers: [{ name: "main", for: NOTE }],
    admission: [{ name: "check", type: "validate", for: NOTE }],
    endpoints: [{ name: "board", methods: ["PUT"] }],
  };
  const dir = folderWith({
    "plugin.yaml": JSON.stringify(manifest),
    "crd.json": JSON.stringify(standInCrd(NOTE.apiVersion, NOTE.kind)),
    "index.ts": `import { Admission, get, Json, Plan, Resource } from "reconcilium/sdk";
      export function check(note: Resource, admission: Admission): void {
        if (note.name == "rude") admission.deny("be polite");
      }
      export function reconcile(note: Resource, plan: Plan): void {
        plan.request("pin", "board", "PUT", "/" + note.name);
        plan.mergePatch(get("v1", "ConfigMap", "settings")!, Json.object().set("dtaa", 1));
      }`,
  });
  const url = `http://127.0.0.1:${service.address().port}/notes`;
  const dev = launchReconcilium(["dev", dir, "--kubeconfig", cluster.kubeconfig, "--endpoint", `board=${url}`]);
  const note = (name) => ({ ...NOTE, metadata: { namespace: "default", name } });
  try {
    await prints(dev, "stderr", /running notes/);
    assert.match(await cluster.create(note("rude")).catch((error) => error.message), "be polite");
    await cluster.create(note("kind"));
    await prints(dev, "stdout", /Note default\/rude \(check: CREATE by admin\)\n +denied: be polite/);
    await prints(dev, "stdout", /ServerWarning.*unknown field "dtaa"[^]*> PUT \/kind to endpoint board/);
    assert.equal(requests, ["PUT /notes/kind"]);
  } finally {
    dev.child.kill("SIGINT");
    await dev.exited;
    service.close();
  }
  assert.equal(
    await cluster.list({ apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" }),
    [],
  );
});

test.run();
