import { text } from "node:stream/consumers";
import * as assert from "uvu/assert";
import { saved, serve } from "../../catalog/registry.js";
import { startIssuer } from "../../engine/endpoints/issuers.js";
import { stopAll, stops } from "../../engine/endpoints/setup.js";
import { until } from "../../support/until.js";

const PAGE = 50;

async function startProvider(issuer, records) {
  const writes = [];
  let made = 0;
  const server = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://provider");
    const [, id] = pathname.split("/v1/zones/example.com/records/");
    const body = await text(request);
    if (issuer.api(request).status) return response.writeHead(401).end();
    if (request.method === "GET") {
      const from = Number(searchParams.get("page"));
      const next = from + PAGE < records.size ? String(from + PAGE) : undefined;
      return response.end(JSON.stringify({ records: [...records.values()].slice(from, from + PAGE), next }));
    }
    writes.push(`${request.method} ${id ?? ""}`);
    const key = id ?? `r${made++}`;
    if (request.method === "DELETE") records.delete(key);
    else records.set(key, { ...JSON.parse(body), id: key });
    response.end();
  });
  return { ...server, writes };
}

export default function (test) {
  test.after(stopAll);

  test("dns makes each record once, repairs a change by hand, and leaves others' records alone", async (context) => {
    const { cluster, installExample } = context;
    const namespace = await cluster.namespace();
    const foreign = { id: "theirs", name: "h7.example.com", type: "A", value: "192.0.2.9" };
    const records = new Map([[foreign.id, { ...foreign }]]);
    const login = `Basic ${btoa("cluster:s3cr3t")}`;
    const issuer = await startIssuer((_form, { authorization }) => authorization !== login && "who are you?");
    const provider = await startProvider(issuer, records);
    stops.push(provider.stop);
    const stringData = { "client-id": "cluster", "client-secret": "s3cr3t" };
    await cluster.create({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "dns" }, stringData });

    // More than one plan may send, over several pages.
    const rules = Array.from({ length: 120 }, (_, index) => ({ host: `h${index}.example.com` }));
    const ingress = await cluster.create({
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { namespace, name: "web" },
      spec: { rules },
    });
    const status = { loadBalancer: { ingress: [{ hostname: "lb.example.net" }] } };
    await cluster.patch(ingress, { status }, { subresource: "status" });
    const oauth2 = { tokenUrl: issuer.tokenUrl, secretRef: { namespace, name: "dns" } };
    const grant = { dns: { url: `http://${provider.host}/v1/`, sensitive: false, auth: { oauth2 } } };
    const config = ["zone=example.com", "owner=prod", "refreshSeconds=2"].flatMap((value) => ["--set", value]);
    await installExample("dns", [...config, "--endpoints", saved("endpoints.yaml", JSON.stringify(grant))]);

    await until("every record is made", () => records.size >= 120);
    assert.match((await context.warned("default", "dns", "NameTaken")).message, "h7.example.com");
    records.get("r110").value = "elsewhere.example.net";
    await until("the record is repaired", () => records.get("r110").value === "lb.example.net");
    assert.equal(provider.writes, [...Array(119).fill("POST "), "PUT r110"]);

    await cluster.delete(ingress);
    await until("its records have gone", () => records.size === 1);
    assert.equal([...records.values()], [foreign]);
  });
}
