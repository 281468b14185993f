// Plugins and outside services, which are HTTP servers on loopback. The cluster is in memory, and its clock is paused.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { ManualClock } from "#host/base/manual-clock.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../support/engine.js";
import { SECRET, WIDGET } from "../setup.js";

export const TOKEN = "hvs.very/secret";
export const stops = [];

export async function stopAll() {
  for (const stop of stops.splice(0).reverse()) await stop();
}

/** `answer(request)` gives `{ status, headers, body }`, or nothing to stay silent. */
export async function serve(answer, tls) {
  const seen = [];
  const server = (tls ? https : http).createServer(tls ?? {}, async (request, response) => {
    const { method, url, headers, socket } = request;
    const client = socket.getPeerCertificate?.().subject?.CN;
    const received = { method, url, headers, client, body: Buffer.concat(await request.toArray()).toString() };
    seen.push(received);
    const reply = await answer(received);
    if (reply) response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  stops.push(() => (server.closeAllConnections(), server.close()));
  const { port } = server.address();
  return { seen, port, origin: `${tls ? "https" : "http"}://127.0.0.1:${port}` };
}

export const ref = (name) => ({ namespace: "default", name });

/** Each Widget's spec has the `query` that its call makes, and its `plan`. `secrets` are there from the start. */
export async function setUp(answer, { plugin, path = "/team-a/", tls, secrets = {}, epochMs, ...grant } = {}) {
  const service = await serve(answer, tls);
  const clock = new ManualClock(epochMs);
  const cluster = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const t = { ...service, cluster, clock, replies: {}, outcomes: {} };
  t.secret = (name, values) => {
    const data = Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]);
    cluster.apply({ ...SECRET, metadata: ref(name), data: Object.fromEntries(data) });
  };
  t.login = (token) => t.secret("login", { Authorization: `Bearer ${token}\n`, "X-Tenant": "team" });
  t.login(TOKEN);
  for (const [name, values] of Object.entries(secrets)) t.secret(name, values);
  const methods = ["GET", "POST", "PUT", "DELETE"];
  const address = { url: service.origin + path, headersFrom: ref("login") };
  const endpoints = [{ name: "vault", methods, ...address, sensitive: true, ...grant }];
  t.endpoints = endpoints;
  let reconcile = ({ metadata: { name }, spec }, { read, log }) => {
    const { query, plan = {} } = JSON.parse(spec.json);
    t.outcomes[name] = read({ outcomes: true }).requests;
    if (query) log((t.replies[name] = read(query)).body ?? "");
    return plan;
  };
  t.reconcileWith = (other) => void (reconcile = other);
  t.start = async (options) => {
    const run = await startEngine(cluster, { clock, ...options });
    stops.push(() => run.stop());
    run.install({ name: "p", for: WIDGET, endpoints, ...plugin }, (...args) => reconcile(...args));
    return run;
  };
  t.set = (name, spec) => void cluster.apply({ ...WIDGET, metadata: ref(name), spec: { json: JSON.stringify(spec) } });
  t.put = (name, spec) => (delete t.replies[name], t.set(name, spec), t.run.settled());
  t.wait = (seconds) => (clock.advance(seconds * 1000), t.run.settled());
  t.health = () => t.run.engine.health("p");
  /** `REASON: MESSAGE` of each Warning that an object has been sent. */
  t.warnings = (name) =>
    cluster
      .list({ apiVersion: "events.k8s.io/v1", kind: "Event" })
      .filter(({ type, regarding }) => type === "Warning" && regarding.name === name)
      .map(({ reason, note }) => `${reason}: ${note}`);
  t.run = await t.start();
  return t;
}

export const get = (path, more, optional) => ({ query: { http: { endpoint: "vault", path, ...more }, optional } });
export const put = (name, more) => ({ name, endpoint: "vault", method: "PUT", path: `/${name}`, ...more });
