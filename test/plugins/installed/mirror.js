import * as assert from "uvu/assert";
import { until } from "../../support/until.js";

const secret = (namespace, fields, metadata) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { namespace, name: "registry", ...metadata },
  ...fields,
});

export default function (test) {
  test("mirror keeps copies where the pattern says, and only there", async ({ cluster, install, warned }) => {
    await Promise.all(["sources", "eu-1", "eu-2", "eu-3", "eu-1x"].map((name) => cluster.namespace(name)));
    await install("mirror", ["--set", "sourceNamespace=sources"]);
    const mirrored = (to) => ({
      labels: { "reconcilium.dev/mirror": "true" },
      annotations: { "reconcilium.dev/mirror-to": to },
    });
    const holds = (namespace, { type, data }) =>
      until(`${namespace} has its copy`, async () => {
        const copy = await cluster.get(secret(namespace));
        assert.equal([copy.type, copy.data], [type, data]);
        return true;
      });
    const theirs = await cluster.create(secret("eu-3", { data: { own: "eA==" } }));
    const pull = { type: "kubernetes.io/dockerconfigjson", data: { ".dockerconfigjson": "e30=" }, immutable: true };
    const source = await cluster.create(secret("sources", pull, mirrored("(?i)EU-\\d")));
    await Promise.all([holds("eu-1", pull), holds("eu-2", pull)]);
    assert.not.ok(await cluster.get(secret("eu-1x")));

    await cluster.patch(secret("eu-1"), { data: { ".dockerconfigjson": "eyJhIjoxfQ==" } });
    await holds("eu-1", pull);
    await cluster.patch(source, { metadata: mirrored("eu-[") });
    await warned("sources", "registry", "InvalidPattern");
    await holds("eu-2", pull);
    await cluster.patch(source, { metadata: mirrored("eu-[13]") });
    await until("the copy that no longer matches has gone", async () => !(await cluster.get(secret("eu-2"))));

    const opaque = { type: "Opaque", data: { token: "AP8=" } };
    await cluster.delete(source);
    await cluster.create(secret("sources", opaque, mirrored("eu-[13]")));
    await holds("eu-1", opaque);
    await cluster.patch(secret("sources"), { metadata: { labels: null } });
    await until("the last copy has gone", async () => !(await cluster.get(secret("eu-1"))));
    assert.equal(await cluster.get(theirs), theirs);
  });

  test("mirror copies 220 KB to 200 namespaces", async ({ cluster }) => {
    const names = Array.from({ length: 200 }, (_, index) => `wide-${index}`);
    await Promise.all(names.map((name) => cluster.namespace(name)));
    const metadata = {
      namespace: "sources",
      name: "bundle",
      labels: { "reconcilium.dev/mirror": "true" },
      annotations: { "reconcilium.dev/mirror-to": "wide-.*" },
    };
    const data = { "ca.crt": `${"A".repeat(63)}\n`.repeat(3_440) };
    const source = await cluster.create({ apiVersion: "v1", kind: "ConfigMap", metadata, data });
    for (const namespace of names) {
      const copy = await until(`${namespace} has its copy`, () =>
        cluster.get({ ...source, metadata: { ...metadata, namespace } }),
      );
      assert.ok(copy.data["ca.crt"] === data["ca.crt"]);
    }
  });
}
