// Replicas of a host on one in-memory server. The loader, the last good version and the Lease are stand-ins.
import { silentLogger } from "#host/base/log.js";
import { ManualClock } from "#host/base/manual-clock.js";
import { Catalog } from "#host/catalog/catalog.js";
import { checksumOf, fingerprintOf } from "#host/catalog/loader.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../../support/engine.js";
import { pass } from "../../support/time.js";
import { CONFIG_MAP, WIDGET } from "./site.js";

const replicas = [];
export const [ALL, NONE] = [() => true, () => false];
export async function stopReplicas() {
  for (const replica of replicas.splice(0)) await replica.stop();
}

/** Real catalogs over real engines, on one server. A version is a function. `files`: as under -f. */
export function fleet(
  versions,
  { files = false, sharded = false, scopes = { owns: [CONFIG_MAP] }, clusters, http } = {},
) {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const [shared, live] = [{}, new Set()];
  const candidate = (spec) => {
    const version = { spec, digest: spec.source.bundled };
    const fingerprint = fingerprintOf(version);
    const fields = { name: "p", for: WIDGET, ...scopes, digest: version.digest, revision: checksumOf(version) };
    const load = async () => ({ fingerprint, version, definition: definitionOf(fields, versions[version.digest]) });
    return { fingerprint, version, load };
  };
  const fetcher = { watch: async () => () => {}, close() {} };
  const loader = { fetcher, fetch: async (spec) => candidate(spec), refetch: async ({ spec }) => candidate(spec) };
  const it = {
    server,
    async wait(ms = 6_000) {
      for (const step of [ms, 1]) {
        await pass(clock, step);
        for (const { run } of live) {
          for (let turn = 0; turn < 60; turn++) await pass(clock, 0);
          await run.engine.catchUp();
        }
      }
    },
    async put(name, spec = {}) {
      server.apply({ ...WIDGET, metadata: { namespace: "default", name }, spec });
      await it.wait(100);
    },
    names: () =>
      server
        .list(CONFIG_MAP)
        .flatMap(({ metadata }) => (metadata.namespace === "default" ? metadata.name : []))
        .sort(),
    async replica(has, version, rest, failing = [], disk = files ? {} : shared) {
      const faults = new FaultyTransport({
        server: server.server,
        send: (request) => server.send(request),
        watch: (request, listener) => server.watch(request, listener),
        close() {},
      });
      faults.failing = failing;
      const self = { faults, has, disk };
      const isLeader = () => self.has("");
      const assignment = { isAssigned: (key) => self.has(key) };
      const run = await startEngine(faults, { clock, namespace: "kube-public", assignment, sharded, clusters, http });
      const isWriter = () => files || isLeader();
      const lastGood = {
        isLocal: files,
        isWriter,
        read: async () => disk.version,
        write: async (_, version) => void (isWriter() && (disk.version = version)),
      };
      const catalog = new Catalog({ engine: run.engine, loader, lastGood, isLeader, clock, log: silentLogger });
      Object.assign(self, {
        run,
        catalog,
        state: () => catalog.state("p"),
        async set(bundled, rest) {
          void catalog.set({ name: "p", source: { bundled }, ...rest });
          await it.wait(100);
        },
        async approve() {
          catalog.approve("p", [self.state().held.token]);
          await it.wait(100);
        },
        async acquire(has = ALL) {
          self.has = has;
          catalog.onAcquired();
          void run.engine.onAcquired();
          await it.wait();
        },
        async stop() {
          if (!live.delete(self)) return;
          await catalog.close();
          await run.stop();
        },
      });
      live.add(self);
      replicas.push(self);
      await self.set(version, rest);
      return self;
    },
  };
  return it;
}
