// npm run test:image. The image is built, and run from the Pod that the chart describes.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { buildPlugin } from "#host/author/build/build.js";
import { VERSION } from "#host/base/version.js";
import { kubectl, pluginRef } from "../catalog/kubectl.js";
import { run, saved } from "../catalog/registry.js";
import { startCluster } from "../support/cluster.js";
import { freePort } from "../support/free-port.js";
import { killLaunched, reconcilium, scratchFolder } from "../support/host.js";
import { until } from "../support/until.js";
import { buildImage, runImage } from "./image.js";

const inCheckout = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const RELEASE = { namespace: "reconcilium-system", name: "reconcilium" };
let image, cluster;

/** Does the kubelet's part. Only the addresses differ from the chart's, since nothing here routes a cluster IP. */
async function startPod({ securityContext, serviceAccountName, containers: [container] }) {
  const kubeconfig = await cluster.kubeconfigForServiceAccount(RELEASE.namespace, serviceAccountName);
  const { token } = JSON.parse(fs.readFileSync(kubeconfig, "utf8")).users[0].user;
  const account = scratchFolder();
  for (const [name, text] of Object.entries({
    token,
    namespace: RELEASE.namespace,
    "ca.crt": cluster.plane.certificate,
  }))
    fs.writeFileSync(path.join(account, name), text);

  const service = await cluster.get({ apiVersion: "v1", kind: "Service", ...RELEASE, name: "reconcilium-webhooks" });
  await cluster.delete(service);
  const metadata = { ...RELEASE, name: service.metadata.name };
  await cluster.create({ ...service, metadata, spec: { type: "ExternalName", externalName: "127.0.0.1" } });
  const [health, webhooks] = [await freePort(), await freePort()];
  const server = new URL(cluster.server);
  const pod = await runImage(image, {
    user: securityContext.runAsUser,
    args: [
      ...container.args,
      `--listen=127.0.0.1:${health}`,
      `--webhook-listen=127.0.0.1:${webhooks}`,
      `--webhook-service=${metadata.namespace}/${metadata.name}:${webhooks}`,
    ],
    env: [
      ...container.env.map(({ name, value }) => `${name}=${value}`),
      `KUBERNETES_SERVICE_HOST=${server.hostname}`,
      `KUBERNETES_SERVICE_PORT=${server.port}`,
    ],
    mounts: {
      "/var/run/secrets/kubernetes.io/serviceaccount": account,
      ...Object.fromEntries(container.volumeMounts.map(({ mountPath }) => [mountPath, scratchFolder()])),
    },
  });
  const probe = () => fetch(`http://127.0.0.1:${health}${container.readinessProbe.httpGet.path}`);
  await until("the Pod is ready", async () => (await probe()).ok).catch(() => assert.unreachable(pod.stderr));
  return pod;
}

test.before(async () => {
  image = await buildImage();
  cluster = await startCluster({ controllerManager: true });
});
test.after(() => (killLaunched(), cluster?.stop()));

test("it states its version and licences", async () => {
  const label = (name) => image.config.Labels[`org.opencontainers.image.${name}`];
  assert.equal([label("version"), label("licenses")], [VERSION, "Apache-2.0"]);
  assert.is((await (await runImage(image, { user: 1000, args: ["--version"] })).exited).stdout.trim(), VERSION);
  assert.match(fs.readFileSync(`${image.root}/licenses/LICENSE`, "utf8"), "Apache License");
  const notices = fs.readFileSync(`${image.root}/licenses/THIRD-PARTY-NOTICES.txt`, "utf8");
  for (const name of ["piscina", "@kubernetes/client-node", "assemblyscript"]) assert.match(notices, `\n${name} `);
});

test("any user can read it, and none can write to it", async () => {
  const app = path.join(image.root, "app");
  const isPrivate = (file) => !(fs.statSync(path.join(app, file)).mode & 0o004);
  assert.equal(fs.readdirSync(app, { recursive: true }).filter(isPrivate), []);
  assert.is(image.config.User, "1000:1000");
  const args = ["-e", "console.log(process.getuid(), process.pid); fs.writeFileSync('/tmp/a', '')"];
  const { stdout, stderr } = await (await runImage(image, { user: 1234, command: ["node"], args })).exited;
  assert.is(stdout, "1234 1\n");
  assert.match(stderr, "EROFS");
});

test("as the chart's Pod it runs a bundled plugin and one with hooks, and stops when told to", async () => {
  const values = ["--set=image.repository=r,webhooks.enabled=true", `--kubeconfig=${cluster.kubeconfigFor("admin")}`];
  const chart = inCheckout("deploy/helm/reconcilium");
  await run("helm", ["install", RELEASE.name, chart, "-n", RELEASE.namespace, "--create-namespace", ...values]);
  const { spec } = await cluster.get({ apiVersion: "apps/v1", kind: "Deployment", ...RELEASE });
  const pod = await startPod(spec.template.spec);

  const webapp = saved("webapp.wasm", (await buildPlugin(inCheckout("plugins/examples/webapp"))).bytes);
  for (const source of ["reloader", webapp])
    await kubectl(cluster, ["apply", "-f-"], (await reconcilium(["install", source])).stdout);
  await kubectl(cluster, ["wait", "--for=condition=Ready", "--timeout=120s", "plugin/reloader", "plugin/webapp"]);
  const metadata = { namespace: "default", name: "shop" };
  const app = { apiVersion: "example.com/v1", kind: "WebApp", metadata };
  await cluster.apply({ ...app, apiVersion: "example.com/v2", spec: { image: "shop:1", scale: { min: 2, max: 6 } } });
  await until("it has its Deployment", () => cluster.get({ apiVersion: "apps/v1", kind: "Deployment", metadata }));
  const stored = { image: "shop:1", port: 8080, replicas: 2, maxReplicas: 6 };
  assert.equal((await cluster.get(app)).spec, stored);

  await cluster.delete(pluginRef("webapp"));
  await until("its conversion has gone", () => pod.stderr.includes("conversion unregistered"));
  await until("it can be labelled", () => kubectl(cluster, ["label", "--overwrite", "webapp/shop", "a=b"]));
  assert.equal((await cluster.get(app)).spec, stored);

  pod.signal("SIGTERM");
  const { code, stderr } = await pod.exited;
  assert.is(code, 0, stderr);
  // Node's own warnings are not JSON.
  const isTrouble = (line) => !line.startsWith("{") || JSON.parse(line).level === "error";
  assert.equal(stderr.trim().split("\n").filter(isTrouble), []);
});

test.run();
