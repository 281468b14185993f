// A loopback proxy in front of a real API server, for faults in the traffic.
//
//   const proxy = await startProxy(cluster);      proxy.kubeconfig, proxy.kubeconfigFor(user), proxy.via(kubeconfig), proxy.server
//   await proxy.stop();
//
// A request is { verb, resource, subresource, namespace, name, query, method, url, headers, body, at, status }. Its verb
// is get, list, watch, create, update, patch or delete; discovery has no `resource`. `query` is a plain object.
// A `match` is a function of the request, or an object whose values must equal the request's (or be tests of them):
//   { verb: "list", resource: "configmaps", query: (query) => query.continue }
//
// Rules last until rule.end(), or for the next `times` requests. rule.hits lists the requests that a rule has caught.
//   hold(match, { times })                        the server sees them only after rule.end()
//   stall(match, { times })                       the server acts; what it sends, on open watches too, waits for rule.end()
//   delay(match, ms)                              all that the server sends arrives this much later, on open watches too
//   rechunk(match, bytes)                         answers arrive in pieces of this size, on open watches too
//   fail(match, { code, retryAfter, body, times })      answers in the server's place, with a Status unless `body` is given
//   drop(match, { times, afterServer })           breaks the connection, before or after the server has acted
//   reset()                                       ends every rule
//
//   divert(match, cluster, token)      until it is called again, these go to that cluster, with that token
//
// On the watches that are open now. Each gives how many it hit.
//   freeze(match)      they stay open, and never say another word
//   cut(match)         breaks their connections
//   finish(match)      ends them cleanly, as the server's time-out does
//   expire(match)      ends them with an ERROR event of 410
//
//   requests(match)    all so far       watches(match)    those open now       sockets    how many the clients have open
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { HOST_USER } from "./cluster.js";

const VERBS = { POST: "create", PUT: "update", PATCH: "patch", DELETE: "delete" };
const REASONS = { 403: "Forbidden", 404: "NotFound", 409: "Conflict", 410: "Expired", 429: "TooManyRequests" };

export async function startProxy(cluster) {
  const proxy = new FaultProxy(cluster);
  await proxy.listen();
  return proxy;
}

/** The API server's own certificate and key, as options for a TLS server. */
export function serverIdentity({ plane: { folder, certificate } }) {
  return { cert: certificate, key: fs.readFileSync(path.join(folder, "certificates/apiserver.key")) };
}

function describe({ method, url, headers }, body) {
  const { pathname, searchParams } = new URL(url, "https://proxy");
  const query = Object.fromEntries(searchParams);
  let parts = pathname.split("/").slice(pathname.startsWith("/apis/") ? 4 : 3);
  let namespace;
  if (parts[0] === "namespaces" && parts.length > 2 && !["status", "finalize"].includes(parts[2])) {
    [, namespace, ...parts] = parts;
  }
  const [resource, name, subresource] = parts.map(decodeURIComponent);
  const verb = VERBS[method] ?? (query.watch ? "watch" : resource && !name ? "list" : "get");
  const at = performance.now();
  return { verb, resource, subresource, namespace, name, query, method, url, headers, body: body.toString(), at };
}

function matches(match = {}, request) {
  if (typeof match === "function") return match(request);
  return Object.entries(match).every(([key, wanted]) =>
    typeof wanted === "function" ? wanted(request[key]) : wanted === request[key],
  );
}

const routeTo = ({ server, plane }) => ({ server, ca: plane.certificate });

function statusOf(code) {
  const reason = REASONS[code] ?? "InternalError";
  return { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message: `the proxy says ${code}` };
}

class FaultProxy {
  #cluster;
  #listener;
  #agent;
  #rules = new Set();
  #log = [];
  #open = new Set();
  #sockets = new Set();
  /** The first that matches says where a request goes. */
  #routes;

  constructor(cluster) {
    this.#cluster = cluster;
    this.#routes = [routeTo(cluster)];
    // With the API server's own key, so that its kubeconfigs need only another address.
    const options = { ...serverIdentity(cluster), keepAliveTimeout: 0 };
    this.#agent = new https.Agent({ keepAlive: true });
    this.#listener = https.createServer(options, (incoming, outgoing) => {
      this.#serve(incoming, outgoing).catch(() => outgoing.destroy());
    });
    this.#listener.on("connection", (socket) => {
      this.#sockets.add(socket);
      socket.on("close", () => this.#sockets.delete(socket));
    });
  }

  async listen() {
    await once(this.#listener.listen(0, "127.0.0.1"), "listening");
    this.server = `https://127.0.0.1:${this.#listener.address().port}`;
    this.kubeconfig = this.kubeconfigFor(HOST_USER);
  }

  kubeconfigFor(user) {
    return this.via(this.#cluster.kubeconfigFor(user));
  }

  via(direct) {
    const file = `${direct}.via-${this.#listener.address().port}`;
    fs.writeFileSync(file, fs.readFileSync(direct, "utf8").replace(this.#cluster.server, this.server));
    return file;
  }

  async stop() {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#listener.close(resolve));
    this.#agent.destroy();
  }

  hold = (match, options) => this.#add("hold", match, options);
  stall = (match, options) => this.#add("stall", match, options);
  delay = (match, ms) => this.#add("delay", match, { ms });
  rechunk = (match, bytes) => this.#add("rechunk", match, { bytes });
  fail = (match, options) => this.#add("fail", match, options);
  drop = (match, options) => this.#add("drop", match, options);
  divert = (match, cluster, token) =>
    void (this.#routes = [{ ...routeTo(cluster), match, token }, this.#routes.at(-1)]);
  reset = () => this.#rules.forEach((rule) => rule.end());

  freeze = (match) => this.#onWatches(match, (exchange) => (exchange.frozen = true));
  cut = (match) => this.#onWatches(match, ({ outgoing }) => outgoing.destroy());
  finish = (match) => this.#onWatches(match, (exchange) => this.#end(exchange, ""));
  expire = (match) => {
    const event = `${JSON.stringify({ type: "ERROR", object: statusOf(410) })}\n`;
    return this.#onWatches(match, (exchange) => this.#end(exchange, (exchange.midLine ? "\n" : "") + event));
  };

  requests = (match) => this.#log.filter((request) => matches(match, request));
  watches = (match) => this.#openWatches(match).map(({ request }) => request);

  get sockets() {
    return this.#sockets.size;
  }

  #add(kind, match, { times = Infinity, ...options } = {}) {
    const rule = { kind, match, times, ...options, hits: [] };
    rule.ended = new Promise((resolve) => {
      rule.end = () => resolve(void this.#rules.delete(rule));
    });
    this.#rules.add(rule);
    if (["stall", "delay", "rechunk"].includes(kind))
      for (const exchange of this.#openWatches()) catchIn(rule, exchange);
    return rule;
  }

  #openWatches(match) {
    return [...this.#open].filter(
      ({ request }) => request.verb === "watch" && request.status === 200 && matches(match, request),
    );
  }

  #onWatches(match, act) {
    const found = this.#openWatches(match);
    found.forEach(act);
    return found.length;
  }

  #end(exchange, lastWords) {
    exchange.frozen = true;
    this.#open.delete(exchange);
    exchange.outgoing.end(lastWords);
  }

  async #serve(incoming, outgoing) {
    const body = await buffer(incoming);
    const request = describe(incoming, body);
    const exchange = { request, outgoing, rules: [], frozen: false, midLine: false };
    const active = (kind) => exchange.rules.find((rule) => rule.kind === kind && this.#rules.has(rule));
    this.#log.push(request);
    this.#open.add(exchange);
    outgoing.on("close", () => this.#open.delete(exchange));
    for (const rule of this.#rules) if (!active("fail")) catchIn(rule, exchange);

    while (active("hold")) await active("hold").ended;
    const [failure, drop] = [active("fail"), active("drop")];
    if (drop && !drop.afterServer) return outgoing.destroy();
    if (failure) {
      request.status = failure.code ?? 500;
      if (failure.retryAfter !== undefined) outgoing.setHeader("retry-after", failure.retryAfter);
      outgoing.writeHead(request.status, { "content-type": failure.body ? "text/plain" : "application/json" });
      return outgoing.end(failure.body ?? JSON.stringify(statusOf(request.status)));
    }

    // A held write goes on though its sender has gone, as one that is already in the network would.
    if (outgoing.destroyed && request.method === "GET") return;
    const { method } = request;
    const { server, ca, token } = this.#routes.find(({ match }) => matches(match, request));
    const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const upstream = https.request(server + request.url, { method, headers, ca, agent: this.#agent });
    upstream.on("error", () => {});
    if (method === "GET") outgoing.on("close", () => upstream.destroy());
    const [answer] = await once(upstream.end(body), "response");
    request.status = answer.statusCode;
    if (drop) return answer.resume() && outgoing.destroy();

    let sending = Promise.resolve();
    const inOrder = (send) => {
      const arrivedAt = performance.now();
      sending = sending.then(async () => {
        while (active("stall")) await active("stall").ended;
        const delay = active("delay");
        if (delay)
          await Promise.race([
            pause(Math.max(0, arrivedAt + delay.ms - performance.now()), null, { ref: false }),
            delay.ended,
          ]);
        if (!exchange.frozen) await send();
      });
    };
    inOrder(() => outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders());
    answer.on("data", (chunk) =>
      inOrder(async () => {
        const size = active("rechunk")?.bytes ?? chunk.length;
        for (let at = 0; at < chunk.length && !exchange.frozen; at += size) {
          const piece = chunk.subarray(at, at + size);
          outgoing.write(piece);
          exchange.midLine = piece.at(-1) !== 0x0a;
          if (size < chunk.length) await nextTurn();
        }
      }),
    );
    answer.on("end", () => inOrder(() => outgoing.end()));
    answer.on("error", () => inOrder(() => outgoing.destroy()));
  }
}

function catchIn(rule, exchange) {
  if (rule.hits.length >= rule.times || !matches(rule.match, exchange.request)) return;
  rule.hits.push(exchange.request);
  exchange.rules.push(rule);
}
