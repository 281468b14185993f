// The catalog alone, on a paused clock. What it asks of the engine is written down, not done.
import { setImmediate as tick } from "node:timers/promises";
import { silentLogger } from "#host/base/log.js";
import { ManualClock } from "#host/base/manual-clock.js";
import { Catalog } from "#host/catalog/catalog.js";
import { Holds } from "#host/engine/gate/holds.js";
import { ApiError } from "#host/kube/errors.js";
import { Loader } from "#host/catalog/loader.js";
import { checkModule } from "#host/sandbox/check.js";
import { obedient } from "./modules.js";

export const MODULES = { one: obedient({}, "1"), two: obedient({}, "2"), broken: Buffer.from("not a module") };
export const spec = (version, rest) => ({ name: "p", source: { bytes: MODULES[version] }, ...rest });

/** A server that keeps one ConfigMap, in `kept.record`. */
const oneConfigMap = (kept) => ({
  async request({ method, body }) {
    if (method !== "GET") kept.record = body;
    if (kept.record) return kept.record;
    throw new ApiError(404, "NotFound", "not found");
  },
});

/** Replicas that share a store share the plugin's holds too. */
export function setUp(lastGood, context) {
  const holds = new Holds(
    "p",
    { api: oneConfigMap(lastGood?.shared ?? {}), namespace: "ops", catalog: "cluster" },
    () => {},
  );
  const rig = {
    clock: new ManualClock(),
    calls: [],
    rehearsals: [],
    guests: new Set(),
    watches: 0,
    isLeader: true,
    holds,
    plan: () => [],
  };
  const stop = (verb) => async (name) => {
    await rig.beforeStop?.();
    rig.calls.push(`${verb} ${name}`);
    rig.running?.guest.unload();
    rig.running = undefined;
  };
  const engine = {
    install(definition, notBefore) {
      rig.beforeInstall?.();
      rig.calls.push(`install ${definition.name}`);
      rig.running?.guest.unload();
      rig.running = definition;
      void Promise.resolve(notBefore).then(() => rig.started?.(definition));
    },
    suspend: stop("suspend"),
    remove: stop("remove"),
    retireAbsent: async (present) => void rig.calls.push(`keep [${present}]`),
    health: () => rig.health ?? { state: "Ready" },
    claimFinalizers() {},
    requireInstallable() {},
    holds: () => holds,
    uids: new Map(),
    async rehearseUpgrade(next, running, options) {
      rig.rehearsals.push({ against: running?.digest, ...options });
      const changes = (await rig.plan()).filter((it) => !holds.isApproved(it));
      return { changes, others: [], unrehearsed: {} };
    },
  };
  const fetcher = {
    fetch: async ({ source }, signal) => (await rig.beforeFetch?.(signal), { bytes: source.bytes }),
    admitsCopy: async () => true,
    watch: async () => (rig.watches++, () => rig.watches--),
  };
  const sandbox = {
    async load(bytes) {
      checkModule(bytes);
      const guest = { unload: () => rig.guests.delete(guest) };
      rig.guests.add(guest);
      await tick();
      return guest;
    },
  };
  const isLeader = () => rig.isLeader && lastGood?.isWriter() !== false;
  rig.catalog = new Catalog({
    engine,
    loader: new Loader(fetcher, sandbox),
    lastGood,
    isLeader,
    clock: rig.clock,
    log: silentLogger,
    ...context,
  });
  rig.pass = async (ms) => {
    rig.clock.advance(ms);
    for (let i = 0; i < 5; i++) await tick();
  };
  return rig;
}

/** One store for several replicas. Its first `failures` writes fail. */
export function sharedStore() {
  const shared = { writes: 0 };
  shared.of = (isWriter) => ({
    shared,
    isWriter,
    read: async () => shared.version,
    async write(_name, version) {
      if (!isWriter()) return;
      if (shared.writes++ < shared.failures) throw new Error("server down");
      shared.version = version;
    },
  });
  return shared;
}
