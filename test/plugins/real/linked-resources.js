import assert from "node:assert/strict";
import { standInCrd } from "../../support/cluster.js";
import { REQUEST_CRD, buildIssuer, certificateRequest } from "../support/issuer.js";

const ISSUERS = "testing.cert-manager.io/api";

export default function (test) {
  test("a request waits for its issuer, of either scope, and is signed once", async ({ managed, start }) => {
    const crds = [standInCrd(ISSUERS, "TestIssuer"), standInCrd(ISSUERS, "TestClusterIssuer", { namespaced: false })];
    const [bytes] = await Promise.all([buildIssuer(), managed.installCrds([REQUEST_CRD, ...crds])]);
    const host = await start();
    await host.install("issuer", { bytes });
    for (const [kind, namespace] of [["TestIssuer", "default"], ["TestClusterIssuer"]]) {
      const issuer = { apiVersion: ISSUERS, kind, metadata: { namespace, name: "ca" } };
      const request = certificateRequest("default", kind.toLowerCase(), issuer);
      const ready = (message) => ({ status: { conditions: [{ type: "Ready", status: "True", message }] } });
      const since = await managed.auditMark();
      const steps = [
        [() => managed.create(request), { phase: "Pending", reason: "IssuerMissing" }],
        [() => managed.create(issuer), { phase: "Pending", reason: "IssuerNotReady" }],
        [() => managed.patch(issuer, ready("one"), { subresource: "status" }), { phase: "Signed" }],
        [() => managed.patch(issuer, ready("two"), { subresource: "status" }), { phase: "Signed" }],
      ];
      for (const [change, status] of steps) {
        await change();
        await host.settle();
        assert.deepEqual((await managed.get(request)).status, status);
      }
      assert.equal(await managed.writeCount({ since }), 3);
    }
  });

  test("reloader rolls a Deployment once for new content, and not for new metadata", async ({ managed, start }) => {
    const namespace = await managed.namespace();
    const secret = await managed.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace, name: "key" },
      stringData: { a: "1" },
    });
    const labels = { "reconcilium.dev/reload": "true" };
    const containers = [{ name: "web", image: "web", envFrom: [{ secretRef: { name: "key" } }] }];
    const deployment = await managed.create({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { namespace, name: "web", labels },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
    });
    const host = await start();
    async function generationAfter(change) {
      await change;
      await host.settle();
      return (await managed.get(deployment)).metadata.generation;
    }
    assert.equal(await generationAfter(host.install("reloader")), 2);
    assert.equal(await generationAfter(managed.patch(secret, { metadata: { labels } })), 2);
    assert.equal(await generationAfter(managed.patch(secret, { stringData: { a: "2" } })), 3);
  });
}
