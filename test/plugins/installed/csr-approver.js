import * as assert from "uvu/assert";
import { request } from "../../sandbox/functions/openssl.js";
import { until } from "../../support/until.js";

const REQUESTS = { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest" };
const USER = "system:node:west";
const NODES = {
  // It has added what it could of the other's and the API server's to its own addresses.
  west: [
    ...["10.1.0.1", "fd00::1", "west.example", "upper.Corp.Example", "dot.corp.example.", "FD00:0:0:0::000A"],
    ...["10.1.0.2", "east", "East.", "EAST.example", "east.example.", "*.example", "::ffff:a01:2", "fd00::2"],
    ...["kubernetes.default.svc", "Kubernetes.", "db.shop.svc.cluster.local", "10.0.0.1", "10.1.0.9"],
  ],
  east: ["10.1.0.2", "east.example", "FD00:0::02"],
};
const DECISIONS = [
  [{ names: "DNS:west,DNS:west.example,IP:10.1.0.1,IP:fd00:0:0:0:0:0:0:1" }, "Approved NamesMatchNode"],
  [{ names: "DNS:west,DNS:east.example" }, "Denied ForeignName"],
  [{ names: "IP:10.1.0.2" }, "Denied ForeignName"],
  [{ names: "DNS:east" }, "Denied ForeignName"],
  [{ names: "DNS:kubernetes.default.svc" }, "Denied ForeignName"],
  [{ names: "DNS:upper.Corp.Example,DNS:dot.corp.example.,DNS:WEST,IP:fd00::a" }, "Approved NamesMatchNode"],
  [{ names: "DNS:upper.corp.example.,DNS:dot.corp.example" }, "Approved NamesMatchNode"],
  ...[
    ...["DNS:EAST.example", "DNS:east.example.", "DNS:East.", "IP:fd00::2"],
    ...["DNS:Kubernetes.", "DNS:db.shop.svc.cluster.local", "IP:10.0.0.1", "IP:10.1.0.9"],
  ].map((names) => [{ names }, "Denied ForeignName"]),
  [{ names: "DNS:*.example" }, "Denied InvalidRequest"],
  [{ names: "IP:::ffff:10.1.0.2" }, "Denied InvalidRequest"],
  [{ names: "DNS:west,URI:spiffe://example/east" }, "Denied InvalidRequest"],
  [{ subject: `/O=system:nodes/O=system:masters/CN=${USER}` }, "Denied InvalidRequest"],
  [{ subject: `/O=system:nodes/CN=system:node:east/CN=${USER}` }, "Denied InvalidRequest"],
  [{ extensions: ["basicConstraints=CA:TRUE"] }, "Denied InvalidRequest"],
  [{ group: "system:authenticated" }, "Denied NotANode"],
];

async function submit(cluster, options) {
  const { names = "DNS:west", subject = `/O=system:nodes/CN=${USER}`, extensions = [] } = options;
  const { group = "system:nodes", signerName = "kubernetes.io/kubelet-serving" } = options;
  const pem = request({ subject, extensions: [`subjectAltName=${names}`, ...extensions] });
  const spec = { signerName, usages: ["digital signature", "server auth"], request: btoa(pem) };
  const { status, body } = await cluster.request("POST", `/apis/${REQUESTS.apiVersion}/certificatesigningrequests`, {
    body: { ...REQUESTS, metadata: { generateName: "csr-" }, spec },
    headers: { "impersonate-user": USER, "impersonate-group": group },
  });
  assert.is(status, 201, body.message);
  return body;
}

export default function (test) {
  test("csr-approver approves no name of another node, however it is written", async ({ cluster, installExample }) => {
    const rbac = { apiGroup: "rbac.authorization.k8s.io" };
    await cluster.create({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: { name: "kubelet" },
      roleRef: { ...rbac, kind: "ClusterRole", name: "system:node-bootstrapper" },
      subjects: [{ ...rbac, kind: "User", name: USER }],
    });
    for (const [name, all] of Object.entries(NODES)) {
      const addresses = all.map((address) => ({ type: /\d/.test(address) ? "InternalIP" : "InternalDNS", address }));
      await cluster.create({ apiVersion: "v1", kind: "Node", metadata: { name }, status: { addresses } });
    }
    await cluster.create({
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name: "kubernetes" },
      addressType: "IPv4",
      endpoints: [{ addresses: ["10.1.0.9"] }],
    });
    await installExample("csr-approver");
    const otherSigner = await submit(cluster, { signerName: "example.com/other" });
    for (const [options, expected] of DECISIONS) {
      const csr = await submit(cluster, options);
      const conditions = await until("it is decided", async () => (await cluster.get(csr)).status.conditions);
      assert.is(conditions.map(({ type, reason }) => `${type} ${reason}`).join(), expected, JSON.stringify(options));
    }
    assert.equal((await cluster.get(otherSigner)).status, {});
  });
}
