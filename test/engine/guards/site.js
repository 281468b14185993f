// One plugin on an in-memory server, whose versions and owners a test changes, to see what outlasts them.
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../../support/engine.js";
import { pass } from "../../support/time.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "../setup.js";

export { CONFIG_MAP, configMap, SECRET, WIDGET };
export const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };
export const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const TENANT = { apiVersion: "example.com/v1", kind: "Tenant" };
export const WARNS = { children: [], events: [{ type: "Warning", reason: "BadSpec" }] };
export const cm = (name, namespace) => ({ object: configMap(name, { a: "1" }, namespace && { namespace }) });
export const secret = (name, namespace = "default") => ({ object: { ...SECRET, metadata: { name, namespace } } });
export const claim = (name, namespace) => ({
  object: {
    ...CLAIM,
    metadata: { name, namespace },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  },
});
export const RELEASED = "reconcilium.dev/released";
export const obey = ({ spec }) => JSON.parse(spec.plan);
export const A = { ...WIDGET, metadata: { namespace: "default", name: "a" } };
const sites = [];
let hubs = 0;
/** Registers a case that takes the step which matters, and a control that does not. */
export const withControl = (test) => (name, body) => {
  test(`${name} (control)`, () => body(false));
  test(name, () => body(true));
};
export const stopAll = () => Promise.all(sites.splice(0).map((site) => site.run.stop().catch(() => {})));

export async function siteOf(scopes, reconcile, options = {}) {
  const clock = new ManualClock();
  const kinds = [
    { ...WIDGET, namespaced: true, status: true },
    { ...TENANT, namespaced: false },
  ];
  const server = new MemoryApiServer({ clock, kinds });
  const faults = new FaultyTransport(server);
  const site = { clock, server, faults, failGet: undefined };
  const transport = {
    server: faults.server,
    send: async (request) =>
      request.method === "GET" && site.failGet?.test(request.path)
        ? { status: 500, headers: {}, body: '{"kind":"Status","code":500,"message":"etcd timed out"}' }
        : faults.send(request),
    watch: (request, listener) => faults.watch(request, listener),
    close() {},
  };
  if (options.hub) site.hub = new MemoryApiServer({ name: "first", clock, kinds });
  const hub = () => ({
    server: "memory://hub",
    send: (request) => site.hub.send(request),
    watch: (request, listener) => site.hub.watch(request, listener),
    close() {},
  });
  let versions = 0;
  Object.assign(site, {
    version: (plan, changes) =>
      definitionOf({ name: "p", for: WIDGET, ...scopes, digest: `sha256:${++versions}`, ...changes }, plan),
    async start(settle = true) {
      // Without the right to read kube-system, which `rbac` does not grant, a host knows a hub only by its address.
      const denied = options.identifiesHub ? [] : [{ resource: "namespaces" }];
      const clusters = options.hub ? { hub: Object.assign(new FaultyTransport(hub()), { denied }) } : {};
      site.run = await startEngine(transport, { clock, namespace: "kube-public", clusters, http: options.http });
      site.run.engine.install(site.current);
      if (settle) await site.run.settled();
    },
    async put(name, plan, kind = WIDGET) {
      const metadata = kind === TENANT ? { name } : { namespace: "default", name };
      (site.hub ?? server).apply({ ...kind, metadata, spec: { plan: JSON.stringify(plan) } });
      await site.run.settled();
    },
    names: (kind) =>
      server
        .list(kind)
        .flatMap(({ metadata }) =>
          /^kube-/.test(metadata.namespace ?? metadata.name) || metadata.name === "default" ? [] : metadata.name,
        ),
    has: (name, kind = CONFIG_MAP) => site.names(kind).includes(name),
    async restart(meanwhile) {
      await site.run.stop().catch(() => {});
      await meanwhile?.();
      await site.start();
    },
    annotationsOf: ({ object }) => Object.keys(server.get(object).metadata.annotations ?? {}),
    held: () => site.run.engine.health("p").held?.examples,
    /** Leads the hub's address to a new server with these objects. With `uid`, A is as after a restore of etcd. */
    replaceHub(objects = [], uid) {
      const before = site.hub;
      site.hub = new MemoryApiServer({ name: `hub${++hubs}`, clock, kinds });
      if (uid) site.hub.pin(A, { uid, creationTimestamp: before.get(A).metadata.creationTimestamp });
      for (const object of objects) site.hub.create(object);
      before.endWatches();
      return before;
    },
    wait: (ms) => pass(clock, ms).then(site.run.settled),
    async upgrade(next, running = site.current) {
      const held = await site.run.upgrade(next, running ?? undefined);
      if (!held) site.current = next;
      await site.run.settled();
      return held;
    },
    /** Approves `next` for the objects there now; what `arrive` adds is left with its deletes held. */
    async upgradeWithLate(next, arrive) {
      const { token } = await site.upgrade(next);
      await arrive();
      site.run.engine.holds("p").configure({ approvals: [token] });
      if (await site.upgrade(next)) throw new Error("still held");
    },
  });
  site.current = site.version(reconcile);
  await site.start();
  sites.push(site);
  return site;
}
