// Traces, to a collector on loopback that works and to one that does not.
import * as assert from "uvu/assert";
import { CONFIG_MAPS, childOf, copier, obedient, order, parent } from "../catalog/modules.js";
import { saved } from "../catalog/registry.js";
import { serve, stopAll } from "../engine/endpoints/setup.js";
import { until } from "../support/until.js";

const SECRETS = { apiVersion: "v1", kind: "Secret" };
const spansIn = ({ seen }) =>
  seen
    .flatMap(({ body }) => JSON.parse(body).resourceSpans)
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));
const headerOf = ({ traceId, spanId }) => `00-${traceId}-${spanId}-01`;
const attribute = ({ attributes }, name) => JSON.stringify(attributes.find(({ key }) => key === name).value);

export default function (test) {
  test("a reconcile is traced with its cause, call and writes, whose servers get its context, and no secret", async (t) => {
    const { cluster } = t;
    t.later(stopAll);
    const [collector, service, proxy] = [await serve(() => ({})), await serve(() => ({})), await t.proxy()];
    const writes = proxy.delay({ verb: "patch", resource: "configmaps" }, 0);
    const namespace = await cluster.namespace();
    const stringData = { url: `${service.origin}/hooks/hidden-address`, password: "hidden-password" };
    await cluster.create({ ...SECRETS, metadata: { namespace, name: "login" }, stringData });
    const module = obedient({
      reconcilers: [{ name: "main", for: { ...CONFIG_MAPS, namespace, labelSelector: "parent" } }],
      reads: [{ ...SECRETS, namespace }],
      owns: [{ ...CONFIG_MAPS, namespace }],
      endpoints: [{ name: "chat", methods: ["GET", "PUT"] }],
    });
    const host = await t.host({
      kubeconfig: proxy.kubeconfig,
      plugins: [{ name: "traced", module, endpoints: { chat: { urlFrom: { namespace, name: "login", key: "url" } } } }],
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.origin, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    });
    const child = (name, data) => ({ object: { ...CONFIG_MAPS, metadata: { name }, data } });
    const orders = order(
      { ...SECRETS, namespace },
      { function: { name: "crypto.generateKey", algorithm: "ed25519" } },
      { http: { endpoint: "chat", path: "/hidden-password" } },
      {
        children: [child("good"), child("bad", { "hidden-password!": "a" })],
        requests: [{ name: "hidden-password", endpoint: "chat", method: "PUT", path: "/a", body: "hidden-password" }],
      },
    );
    await cluster.create({ ...parent(namespace, "a"), data: { orders } });
    await until("the request is sent", () => service.seen.some(({ method }) => method === "PUT"));
    assert.is(await host.stop(), 0);

    const spans = spansIn(collector);
    const named = (name) => spans.filter((span) => span.name === name);
    const made = named("create ConfigMap").find((span) => attribute(span, "k8s.object.name").includes("good"));
    const root = spans.find(({ spanId }) => spanId === made.parentSpanId);
    assert.equal([root.name, root.status.code], ["reconcile traced/main", 2]);
    assert.ok(named("call").some(({ parentSpanId }) => parentSpanId === root.spanId));
    assert.match(
      attribute(named(root.name)[0], "reconcilium.causes"),
      `object: ConfigMap (v1) ${namespace}/a selected`,
    );
    const refused = named("create ConfigMap").find(({ status }) => status.code === 2);
    assert.match(attribute(refused, "http.response.status_code"), "422");
    assert.is(writes.hits.find(({ name }) => name === "good").headers.traceparent, headerOf(made));
    for (const method of ["GET", "PUT"]) {
      const { headers } = service.seen.find((request) => request.method === method);
      assert.is(headers.traceparent, headerOf(named(`${method} chat`)[0]));
    }
    assert.not.match(JSON.stringify(collector.seen), /hidden-|PRIVATE KEY/);
    assert.not.match(JSON.stringify(spans), "127.0.0.1");
  });

  test("a collector that refuses, or a wrong setting, costs one warning; with no setting the library is not loaded", async (t) => {
    t.later(stopAll);
    const collector = await serve(() => ({ status: 401 }));
    const lister = 'process.on("exit", () => console.error(Object.keys(require.cache).join()));';
    const nodeArgs = ["--require", saved("loaded.cjs", lister)];
    const cases = [
      [`${collector.origin}/hidden-token`, ["traces are being dropped: the collector does not take them"], true],
      [
        "collector:4318",
        ["traces are off: OTEL_EXPORTER_OTLP_ENDPOINT must be a URL, such as http://collector:4318"],
        false,
      ],
      [undefined, [], false],
    ];
    for (const [endpoint, warnings, isLoaded] of cases) {
      const namespace = await t.cluster.namespace();
      await t.cluster.create(parent(namespace, "a"));
      const plugins = [{ name: namespace, module: copier(namespace) }];
      const host = await t.host({ plugins, nodeArgs, env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint } });
      await until("the child is made", () => t.cluster.get(childOf(namespace, "a")));
      assert.is(await host.stop(), 0);
      assert.equal(
        host.logs.filter(({ level }) => level === "warn").map(({ message }) => message),
        warnings,
      );
      assert.equal([host.stderr.includes("sdk-trace"), host.stderr.includes("hidden-token")], [isLoaded, false]);
    }
  });
}
