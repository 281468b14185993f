import { text } from "node:stream/consumers";
import * as assert from "uvu/assert";
import { saved, serve } from "../../catalog/registry.js";
import { until } from "../../support/until.js";

const TOKEN = "Bearer s3cr3t-t0ken";

async function startVault() {
  const vault = { stored: new Map(), down: false };
  const server = await serve(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    if (vault.down || headers.authorization !== TOKEN) return response.writeHead(vault.down ? 503 : 401).end();
    if (method === "PUT") vault.stored.set(url, JSON.parse(body));
    response.writeHead(vault.stored.has(url) ? 200 : 404).end(JSON.stringify(vault.stored.get(url)));
    if (method === "DELETE") vault.stored.delete(url);
  });
  return Object.assign(vault, server);
}

export default function (test) {
  let vault;
  test.after(() => vault?.stop());

  test("external-secret follows its service through an outage, and unregisters", async (context) => {
    const { cluster, host, installExample } = context;
    vault = await startVault();
    const namespace = await cluster.namespace();
    const secret = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name } });
    await cluster.create({ ...secret("token"), stringData: { Authorization: TOKEN } });
    const flags = ["--endpoint", `vault=http://${vault.host}/team/`, "--headers-from", `vault=${namespace}/token`];
    await installExample("external-secret", flags);

    const path = `/team/v1/secrets/${namespace}/smtp%20pass%3F`;
    const consumer = `/team/v1/consumers/${namespace}/mail.eu`;
    const object = await cluster.create({
      apiVersion: "example.com/v1",
      kind: "ExternalSecret",
      metadata: { namespace, name: "mail.eu" },
      spec: { key: "smtp pass?", refreshSeconds: 1 },
    });
    const reports = (type, reason) =>
      until(`${type} has the reason ${reason}`, async () =>
        (await cluster.get(object)).status.conditions.some((found) => found.type === type && found.reason === reason),
      );
    const holds = (value) =>
      until(`the Secret holds ${value}`, async () => {
        return Buffer.from((await cluster.get(secret("mail.eu"))).data.value, "base64").toString() === value;
      });
    await Promise.all([reports("Ready", "NotFound"), reports("Registered", "Registered")]);
    assert.equal(vault.stored.get(consumer), { key: "smtp pass?" });
    for (const value of ["first-välue\n", "second-value"]) {
      vault.stored.set(path, { value });
      await holds(value);
    }
    await reports("Ready", "Synced");

    vault.down = true;
    await reports("Ready", "FetchFailed");
    await holds("second-value");
    await cluster.delete(object);
    vault.down = false;
    await until("the object has gone", async () => !(await cluster.get(object)));
    assert.not.ok(vault.stored.has(consumer));
    assert.not.match(host.stderr, /s3cr3t|second-value/);
  });

  test("external-secret signs in with its account's token, under the roles that install prints", async (context) => {
    const { cluster, host, installExample } = context;
    const tokens = [];
    const service = await serve(async ({ headers }, response) => {
      const spec = { token: headers.authorization.slice("Bearer ".length), audiences: ["vault"] };
      const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", metadata: {}, spec };
      const { user } = (await cluster.create(review)).status;
      tokens.push(spec.token);
      response.end(JSON.stringify({ value: user.username }));
    });
    try {
      const grant = { vault: { url: `http://${service.host}/`, auth: { serviceAccountToken: { audience: "vault" } } } };
      await installExample("external-secret", ["--endpoints", saved("endpoints.yaml", JSON.stringify(grant))]);
      const metadata = { namespace: await cluster.namespace(), name: "who" };
      await cluster.create({ apiVersion: "example.com/v1", kind: "ExternalSecret", metadata, spec: { key: "a" } });
      const { data } = await until("there is a Secret", () =>
        cluster.get({ apiVersion: "v1", kind: "Secret", metadata }),
      );
      assert.is(atob(data.value), "system:serviceaccount:default:external-secret");
      assert.not.ok(host.stderr.includes(tokens[0]));
    } finally {
      service.stop();
    }
  });
}
