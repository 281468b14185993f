import { once } from "node:events";
import https from "node:https";
import * as assert from "uvu/assert";
import { standInCrd } from "../../support/cluster.js";
import { serverIdentity } from "../../support/proxy.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, openStore, record, refusal } from "./helpers.js";

export function kindTests(test, real) {
  test("a kind without its CRD blocks nothing, starts by itself, and survives the CRD being made again", async () => {
    const { admin, namespace, proxy } = real;
    const kind = { apiVersion: "late.example.com/v1", kind: "Widget" };
    const store = openStore(real, { kinds: [kind] });
    const events = record(store, kind);
    const byName = store.index(kind, ({ metadata }) => [metadata.name]);
    await store.start();
    assert.equal([await store.synced(), store.state(kind).phase, store.list(kind)], [true, "notServed", []]);
    assert.is((await refusal(store.create(kind, { metadata: { namespace, name: "a" } }))).reason, "NotServed");
    assert.equal(proxy.requests({ resource: "widgets" }), []);

    const crd = standInCrd(kind.apiVersion, kind.kind);
    const firstList = proxy.hold({ resource: "widgets" });
    await admin.installCrds([crd]);
    await until("the store lists the kind", () => firstList.hits.length > 0);
    assert.ok(store.hasSynced);
    await admin.create({ ...kind, metadata: { namespace, name: "a" } });
    firstList.end();
    await until("the held index has the object", () => byName("a").length === 1);

    await admin.delete(crd);
    await until(
      "the kind is not served",
      async () => store.state(kind).phase === "notServed" && !(await admin.get(crd)),
    );
    await admin.installCrds([standInCrd(kind.apiVersion, kind.kind, { namespaced: false })]);
    await admin.create({ ...kind, metadata: { name: "b" } });
    await until("the new object arrives", () => events.length === 3);
    assert.equal(events, ["add a", "delete a", "add b"]);
    assert.ok(store.get(kind, "b"));
  });

  test("a version that its CRD does not serve is not served", async () => {
    const crd = standInCrd("versions.example.com/v1", "Gadget");
    crd.spec.versions.push({ ...crd.spec.versions[0], name: "v2", storage: false, served: false });
    await real.admin.installCrds([crd]);
    const kinds = ["v1", "v2"].map((version) => ({ apiVersion: `versions.example.com/${version}`, kind: "Gadget" }));
    const store = openStore(real, { kinds });
    await store.start();
    const phases = () => kinds.map((kind) => store.state(kind).phase).join();
    assert.is(phases(), "ready,notServed");
    for (const version of crd.spec.versions) version.served = !version.served;
    await real.admin.apply(crd);
    await until("the two have changed places", () => phases() === "notServed,ready");
  });

  test("an aggregated API that does not answer is unknown, not empty, and holds up no other kind", async () => {
    const kind = { apiVersion: "broken.example.com/v1", kind: "Thing" };
    const service = await real.admin.create(apiService(kind, { namespace: real.namespace, name: "absent" }));
    await until(
      "discovery shows it",
      async () => (await real.cluster.discovery.resolve(kind.apiVersion, kind.kind)).state === "failing",
    );
    const store = openStore(real, { kinds: [kind, { ...CONFIG_MAP, namespace: real.namespace }] });
    const starting = store.start();
    await until(
      "one fails and the other is ready",
      () => store.state(kind).phase === "failing" && store.state(CONFIG_MAP).phase === "ready",
    );
    assert.not(store.hasSynced);
    await real.admin.delete(service);
    await starting;
    assert.is(store.state(kind).phase, "notServed");
  });

  test("a kind that an aggregated API serves needs no CRD", async () => {
    const { admin, namespace } = real;
    const kind = { apiVersion: "aggregated.example.com/v1", kind: "Reading" };
    const store = openStore(real, { kinds: [kind] });
    await store.start();

    const resources = [
      { name: "readings", singularName: "reading", kind: kind.kind, namespaced: false, verbs: ["list", "watch"] },
    ];
    const answers = {
      [`/apis/${kind.apiVersion}`]: {
        kind: "APIResourceList",
        apiVersion: "v1",
        groupVersion: kind.apiVersion,
        resources,
      },
      [`/apis/${kind.apiVersion}/readings`]: {
        metadata: { resourceVersion: "z" },
        items: [{ metadata: { name: "a", resourceVersion: "z" } }],
      },
    };
    const event = { type: "MODIFIED", object: { metadata: { name: "a", resourceVersion: "b" }, value: 2 } };
    const backend = https.createServer(serverIdentity(admin), ({ url }, response) => {
      const answer = answers[url.split("?")[0]];
      response.writeHead(answer ? 200 : 404, { "content-type": "application/json" });
      if (url.includes("watch=true")) response.write(`${JSON.stringify(event)}\n`);
      else response.end(JSON.stringify(answer ?? {}));
    });
    await once(backend.listen(0, "127.0.0.1"), "listening");
    real.cleanUps.push(() => backend.close().closeAllConnections());
    await admin.create({
      apiVersion: "v1",
      kind: "Service",
      metadata: { namespace, name: "backend" },
      spec: { type: "ExternalName", externalName: "127.0.0.1" },
    });
    const service = await admin.create(apiService(kind, { namespace, name: "backend", port: backend.address().port }));
    real.cleanUps.push(() => admin.delete(service));
    await until(
      "the watch's change arrives, though its versions have no order",
      () => store.get(kind, "a")?.value === 2,
    );
  });
}

function apiService({ apiVersion }, service) {
  const [group, version] = apiVersion.split("/");
  const spec = {
    group,
    version,
    service,
    insecureSkipTLSVerify: true,
    groupPriorityMinimum: 100,
    versionPriority: 100,
  };
  return {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: `${version}.${group}` },
    spec,
  };
}
