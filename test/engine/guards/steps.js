// What the tests do to a site, and what they look at afterwards.
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { API, filler, flag, widget, withPlan } from "./objects.js";
import { A, cm, CONFIG_MAP, siteOf, WIDGET } from "./site.js";

/** Names a case as `withControl` does, for one that a loop makes. */
export const controlIf = (isControl, name) => (isControl ? `${name} (control)` : name);

/** Lets the host settle after each minute. It takes a fleet too. */
export async function minutes(site, count) {
  for (let minute = 0; minute < count; minute++) await site.wait(60_000);
}

export const approve = (site, token = site.run.engine.health("p").held.token) =>
  site.run.engine.holds("p").configure({ approvals: [token] });

export async function approvedUpgrade(site, next) {
  approve(site, (await site.upgrade(next)).token);
  assert.not(await site.upgrade(next), "set-up: approved");
  await site.wait(30_000);
}

/** On a fleet, v2 is approved for the owner "a", and takes over with the delete of `late` held. Gives the token. */
export async function withLate(fleet, host, late = "late") {
  await fleet.put("a");
  await host.set("v2");
  const { token } = host.state().held;
  await fleet.put(late);
  host.catalog.approve("p", [token]);
  await fleet.wait();
  return token;
}

export function addIdleOwners(site, count) {
  for (let index = 0; index < count; index++) site.server.create(widget(`m${index}`));
  return site.run.settled();
}

export async function raiseFlag(site, name) {
  site.server.create(flag(name));
  await site.wait(5000);
}

export async function lowerFlag(site, name) {
  site.server.delete(flag(name));
  await site.wait(5000);
}

export const label = (server, name, labels) =>
  server.patch({ ...WIDGET, namespace: "default", name }, { metadata: { labels } });

/** Forbids the host these resources, and no others. */
export const deny = (site, ...resources) => void (site.faults.denied = resources.map((resource) => ({ resource })));

/** Answers 403 to every replica's requests for these paths, from its start, until the result is called. */
export function forbid(server, paths) {
  const send = server.send.bind(server);
  const body = '{"kind":"Status","code":403,"reason":"Forbidden","message":"forbidden"}';
  let isForbidden = true;
  server.send = async (request) =>
    isForbidden && paths.test(request.path) ? { status: 403, headers: {}, body } : send(request);
  return () => void (isForbidden = false);
}

export const siteWithHub = (scopes, reconcile) => siteOf(scopes, reconcile, { hub: true });

export const emptyHub = ({ clock }) =>
  new MemoryApiServer({ name: "second", clock, kinds: [{ ...WIDGET, namespaced: true }] });

/** Leads the hub's address to this server, and gives the one before. */
export function swapHub(site, next) {
  const before = site.hub;
  site.hub = next;
  before.endWatches();
  return before;
}

/** Moves the hub's resourceVersion on. */
export async function churn(site, count) {
  for (const it of filler(count)) site.hub.create(it);
  await site.wait(5_000);
}

/** Takes A back to generation 1 with this plan, and moves the revision on, as etcd's `--bump-revision` does. */
export async function restoreHub(site, plan) {
  const before = site.replaceHub([withPlan(plan)], site.hub.get(A).metadata.uid);
  for (let n = 0; site.hub.revision <= before.revision; n++) site.hub.create(cm(`filler${n}`, "default").object);
  await site.wait(30_000);
}

/** A connection that can be closed without closing the server. */
export const linkTo = (server) => ({
  server: server.server,
  send: (request) => server.send(request),
  watch: (request, listener) => server.watch(request, listener),
  close() {},
});

export const reply = (status, body = "") => ({ status, headers: {}, body: Buffer.from(body) });

/** It answers with `statusAt` for a path and query, or else with `status`. `sent` has the writes that succeeded. */
export function outsideService() {
  const service = { sent: [], status: 200, statusAt: {} };
  service.http = async ({ url, method, body }) => {
    const path = url.pathname + url.search;
    const status = service.statusAt[path] ?? service.status;
    if (method !== "GET" && status < 300) service.sent.push(`${method} ${path} ${body ?? ""}`.trim());
    return reply(status, "{}");
  };
  return service;
}

/** A site whose plugin has the endpoint "api", with `site.service` behind it. */
export async function siteWithService(scopes, reconcile, options) {
  const service = outsideService();
  const site = await siteOf({ endpoints: API, ...scopes }, reconcile, { http: service.http, ...options });
  return Object.assign(site, { service });
}

export const namesOn = (server) =>
  server
    .list(CONFIG_MAP)
    .flatMap(({ metadata }) => (metadata.namespace === "default" ? metadata.name : []))
    .sort();
export const deletesBy = (run) =>
  run.writes().flatMap(({ action, target }) => (action === "delete" ? target.name : []));

export function isGoing(site, name, kind) {
  const found = site.server.list(kind).find(({ metadata }) => metadata.name === name);
  return !found || Boolean(found.metadata.deletionTimestamp);
}

export async function collectGarbage(site) {
  for (let round = 0; round < 3; round++) {
    site.server.collectGarbage();
    await site.wait(10_000);
  }
}
