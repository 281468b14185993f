// Nine plugins on one host, as an operator would run them: the host has the chart's rights, and all else is what
// `reconcilium install` prints.
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { kubectl, readyCondition } from "../catalog/kubectl.js";
import { run, saved } from "../catalog/registry.js";
import { debugBuild } from "../sdk/guest.js";
import { startCluster } from "../support/cluster.js";
import { freePort } from "../support/free-port.js";
import { reconcilium, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import csrApprover from "./installed/csr-approver.js";
import dns from "./installed/dns.js";
import downscaler from "./installed/downscaler.js";
import externalSecret from "./installed/external-secret.js";
import failover from "./installed/failover.js";
import issuer from "./installed/issuer.js";
import janitor from "./installed/janitor.js";
import mirror from "./installed/mirror.js";
import webapp from "./installed/webapp.js";

const NAMESPACE = "reconcilium-system";
const test = suite("installed plugins");

test.before(async (context) => {
  const cluster = (context.cluster = await startCluster({ audit: true, controllerManager: true }));
  await cluster.namespace(NAMESPACE);
  const values = ["--set", "image.repository=registry.example/reconcilium,webhooks.enabled=true"];
  const admin = ["--kubeconfig", cluster.kubeconfigFor("admin")];
  await run("helm", ["install", "reconcilium", "deploy/helm/reconcilium", "-n", NAMESPACE, ...admin, ...values]);
  const kubeconfig = await cluster.kubeconfigForServiceAccount(NAMESPACE, "reconcilium");
  const address = `127.0.0.1:${await freePort()}`;
  const webhooks = ["--webhook-listen", address, "--webhook-url", `https://${address}`];
  context.host = await startHost({ kubeconfig, args: ["--namespace", NAMESPACE, ...webhooks] });

  context.install = async (name, flags = [], module = name) => {
    const { code, stdout, stderr } = await reconcilium(["install", module, ...flags]);
    assert.is(code, 0, stderr);
    await kubectl(cluster, ["apply", "--server-side", "-f-"], stdout);
    await until(`${name} is ready`, async () => {
      const ready = await readyCondition(cluster, name);
      return ready.status === "True" || Promise.reject(new Error(ready.message));
    });
  };
  context.installExample = async (name, flags) =>
    context.install(name, flags, saved(`${name}.wasm`, (await debugBuild(`plugins/examples/${name}`)).bytes));
  context.warned = (namespace, name, reason) =>
    until(`${name} has the Warning ${reason}`, async () => {
      const fieldSelector = `involvedObject.name=${name},type=Warning,reason=${reason}`;
      return (await cluster.list({ apiVersion: "v1", kind: "Event", namespace, fieldSelector }))[0];
    });
});
test.after(async ({ host, cluster }) => {
  await host?.kill();
  await cluster?.stop();
});

for (const addTests of [janitor, downscaler, mirror, csrApprover, externalSecret, webapp, issuer, dns, failover])
  addTests(test);

test("no plugin's write was forbidden", async ({ cluster }) => {
  const events = await cluster.audit({ user: `system:serviceaccount:${NAMESPACE}:reconcilium` });
  const ofPlugins = events.filter(({ impersonatedUser }) => impersonatedUser);
  assert.is(new Set(ofPlugins.map(({ impersonatedUser }) => impersonatedUser.username)).size, 9);
  const forbidden = ofPlugins.filter(({ responseStatus }) => responseStatus.code === 403);
  assert.equal(
    forbidden.map(({ verb, requestURI }) => `${verb} ${requestURI}`),
    [],
  );
});

test.run();
