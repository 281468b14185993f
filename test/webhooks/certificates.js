import fs from "node:fs";
import path from "node:path";
import * as assert from "uvu/assert";
import { issueCertificate } from "#host/webhooks/certificates.js";
import { startEngine } from "../support/engine.js";
import { scratchFolder } from "../support/host.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, hook, withHooks } from "./definitions.js";
import { cluster, HOST_NAMESPACE, hurryRotation, MUTATING, refusalOf, steadily } from "./setup.js";
import {
  CONFIGURATION,
  configMap,
  hostSuite,
  install,
  logs,
  namespace,
  SECRET,
  stamped,
  start,
  stop,
  tryCreate,
} from "./one-host.js";

export const test = hostSuite("certificates");

const DAY_MS = 86_400_000;

test("a host that cannot store its certificate says why, and does not start", async () => {
  assert.match(await refusalOf(start({}, { namespace: "missing" })), /certificate: namespaces "missing" not found/);
});

test("someone else's Secret under the host's name is left as it is", async () => {
  const certDir = scratchFolder();
  const { ca, cert, key } = await issueCertificate("127.0.0.1", Date.now());
  const stringData = { "ca.crt": ca, "tls.crt": cert, "tls.key": key };
  for (const [name, text] of Object.entries(stringData)) fs.writeFileSync(path.join(certDir, name), text);
  const { apiVersion, kind, ...metadata } = SECRET;
  const { data } = await cluster.create({ apiVersion, kind, metadata, stringData });
  const refusal = await refusalOf(start({ certDir }));
  assert.equal(Object.keys((await cluster.get(SECRET)).data), Object.keys(data));
  assert.match(refusal, "the Secret ops/reconcilium-webhooks.test was not made by a host");
});

test("a path's token stays out of the Events, logs and traces of a write that cannot reach its webhook", async () => {
  await start({});
  await install(withHooks("policy", [hook("stamp", "mutate")]), stamped);
  const [{ clientConfig }] = (await cluster.get({ ...MUTATING, name: CONFIGURATION })).webhooks;
  await cluster.create(configMap("parent", {}, { labels: { parent: "true" } }));
  await stop();
  const engine = await startEngine(cluster);
  try {
    const plugin = { name: "p", for: { ...CONFIG_MAP, namespace, labelSelector: "parent" }, owns: [CONFIG_MAP] };
    engine.install(plugin, () => ({ children: [{ object: configMap("child", {}) }] }));
    const [error] = await until(
      "the write has failed",
      () => engine.last("parent")?.errors[0] && engine.last("parent").errors,
    );
    assert.not.match(JSON.stringify([engine.traces, engine.logs]), clientConfig.url.split("/").at(-1));
    assert.match(error, "/admit/policy/stamp/[redacted]");
  } finally {
    await engine.stop();
  }
});

test("an old certificate is renewed, and one that has expired is replaced at the start", async () => {
  for (const [age, step] of [
    [300, "next.token"],
    [400, "previous.token"],
  ]) {
    const { ca, cert, key } = await issueCertificate("127.0.0.1", Date.now() - age * DAY_MS);
    const stringData = { "ca.crt": ca, "tls.crt": cert, "tls.key": key, token: "old" };
    await cluster.delete(SECRET);
    await cluster.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: HOST_NAMESPACE, name: SECRET.name },
      stringData,
    });
    await start({});
    await install(withHooks("policy", [hook("stamp", "mutate")]), stamped);
    assert.is((await tryCreate({})).code, 201);
    await until(`there is a ${step}`, async () => {
      const { data } = await cluster.get(SECRET);
      return data[step] && data[step.replace("token", "tls.crt")] !== data["tls.crt"];
    });
    await stop();
  }
});

test("with a folder of certificates, a new CA fails no request, and bad files change nothing", async () => {
  const certDir = scratchFolder();
  const write = ({ ca, cert, key }) => {
    for (const [name, text] of Object.entries({ "ca.crt": ca, "tls.crt": cert, "tls.key": key }))
      fs.writeFileSync(path.join(certDir, name), text);
    return ca;
  };
  write(await issueCertificate("other.example.com", Date.now()));
  assert.match(await refusalOf(start({ certDir })), /--webhook-cert-dir .*: tls.crt: it is not for 127.0.0.1/);
  await stop();
  write(await issueCertificate("127.0.0.1", Date.now()));
  await start({ certDir });
  await install(withHooks("policy", [hook("stamp", "mutate")]), stamped);
  const stream = steadily((count) => cluster.create(configMap(`c${count}`, {})));
  const next = await issueCertificate("127.0.0.1", Date.now());
  write({ ...next, key: "half" });
  await until("the bad key is noticed", () => logs.some((line) => line.includes("the last good certificate stays")));
  write(next);
  await hurryRotation(SECRET, stream.more);
  await stream.stop();
  assert.equal(stream.errors, []);
  const [{ clientConfig }] = (await cluster.get({ ...MUTATING, name: CONFIGURATION })).webhooks;
  assert.is(atob(clientConfig.caBundle), next.ca);
  assert.not.ok((await cluster.get(SECRET)).data["tls.key"]);
});
