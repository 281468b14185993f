import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import * as assert from "uvu/assert";
import { parseAllDocuments } from "yaml";
import { saved } from "../../catalog/registry.js";
import { freePort } from "../../support/free-port.js";
import { until } from "../../support/until.js";

export default function (test) {
  const servers = [];
  test.after(() => servers.forEach((server) => server.close().closeAllConnections()));

  test("failover exports the lag, and promotes the best replica when the primary's Pod fails", async (context) => {
    const { cluster, host, installExample } = context;
    const namespace = await cluster.namespace();
    const port = await freePort();
    const [set] = parseAllDocuments(fs.readFileSync("plugins/examples/failover/fixtures/_database.yaml", "utf8"));
    const { metadata, spec, ...kind } = set.toJS();
    const members = [9000, 4000, 8500].map((position, index) => ({ role: index ? "replica" : "primary", position }));
    const promoted = [];
    const pods = [];
    for (const [index, member] of members.entries()) {
      const [name, podIP] = [`db-${index}`, `127.0.0.${index + 2}`];
      const server = http.createServer(({ method }, response) => {
        if (method === "POST") promoted.push(name);
        if (method === "POST") member.role = "primary";
        response.end(JSON.stringify({ ...member, name }));
      });
      servers.push(server);
      await once(server.listen(port, podIP), "listening");
      const pod = {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { namespace, name, labels: { app: "db" } },
        spec: spec.template.spec,
      };
      pods.push(await until("the Pod is admitted", () => cluster.create(pod)));
      const status = { phase: "Running", podIP, conditions: [{ type: "Ready", status: "True" }] };
      await cluster.patch(pod, { status }, { subresource: "status" });
    }
    const database = await cluster.create({
      ...kind,
      metadata: { ...metadata, namespace },
      spec: { ...spec, replicas: 3 },
    });
    const grant = saved(
      "endpoints.yaml",
      JSON.stringify({ db: { pods: { port, namespace, labelSelector: "app=db" } } }),
    );
    await installExample("failover", ["--set", `namespace=${namespace}`, "--endpoints", grant]);
    const lags = (lag) =>
      until(`db-1 is ${lag} behind`, async () => {
        const labels = { plugin: "failover", namespace, name: "db", pod: "db-1" };
        return (await host.metric("reconcilium_custom_replica_lag_bytes", labels)) === lag;
      });
    await lags(5000);

    servers[0].close().closeAllConnections();
    await cluster.patch(pods[0], { status: { phase: "Failed", conditions: [] } }, { subresource: "status" });
    await until("a replica is promoted", () => promoted.length > 0);
    await lags(4500);
    assert.equal(promoted, ["db-2"]);
    await cluster.delete(database);
    await until("its gauges have gone", async () => !(await host.get("/metrics")).text.includes('name="db"'));
  });
}
