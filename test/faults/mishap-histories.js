// No chain of slips, and of mishaps to the owners' hub, may cost a child or leave one behind unreported.
import assert from "node:assert/strict";
import fc from "fast-check";
import { cancelUpgrade } from "#host/engine/gate/upgrade-hold.js";
import { unapproved } from "#host/engine/gate/hold-record.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "../engine/setup.js";
import { definitionOf, startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { listIn, removeAll } from "./states.js";

const [namespace, HUB] = ["test-children", "test-owners"];
const OWNERS = { ...WIDGET, namespace: HUB };
const CHILDREN = [CONFIG_MAP, SECRET].map((type) => ({ ...type, namespace }));
const FINALIZER = "example.com/tidy";

export const MISHAPS = {
  name: "mishaps",
  for: { ...OWNERS, cluster: "hub" },
  finalizer: FINALIZER,
  owns: CHILDREN,
  serviceAccount: { namespace: "default", name: "mishaps" },
};

/** An owner's `slip` is a value that the plugin cannot parse, or a new name for its ConfigMaps that no server takes. */
function reconcile({ metadata: { name, deletionTimestamp }, spec: { slots, slip } }, { config }) {
  if (slip === "value") return { children: [], events: [{ type: "Warning", reason: "InvalidTimeout" }] };
  if (deletionTimestamp || config.namespaces !== "team") return { children: [] };
  const children = slots.map((slot) =>
    slot === "login"
      ? { object: { ...SECRET, metadata: { namespace, name: `${name}-login` } }, generate: { password: {} } }
      : { object: configMap(`${name}-${slip ? `New_${slot}` : slot}`, {}, { namespace }) },
  );
  return { children };
}

const anyOwner = fc.constantFrom("x", "y");
const anySlots = fc.subarray(["a", "b", "c", "login"]);
const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), hostIsDown: fc.constantFrom(false, false, true), ...fields }),
});
const anyStep = fc.oneof(
  step(5, "edit", { owner: anyOwner, slots: anySlots }),
  step(2, "edit", { owner: anyOwner, slots: anySlots, slip: fc.constant("value") }),
  step(2, "edit", { owner: anyOwner, slots: fc.constantFrom(["a"], ["b", "login"]), slip: fc.constant("name") }),
  step(2, "remove", { owner: anyOwner }),
  step(2, "swapHub", { owners: fc.dictionary(anyOwner, anySlots, { noNullPrototype: true }) }),
  step(3, "restoreHub", { to: fc.nat(20) }),
  step(2, "mistypeConfig", { hostIsDown: fc.constant(false) }),
  step(2, "approve", { hostIsDown: fc.constant(false) }),
);

/** A connection that can be cut off while its cluster changes. The host learns of that by its next list. */
function interruptible(transport) {
  let [outages, outage] = [0];
  return {
    server: transport.server,
    close: () => transport.close(),
    send: async (request) => (await outage, transport.send(request)),
    watch(request, { opened, line }) {
      const since = outages;
      return transport.watch(request, { opened, line: (text) => since === outages && line(text) });
    },
    interrupt: (change) => (outages++, (outage = change())),
  };
}

const ownerNameOf = ({ metadata }) => metadata.name.split("-")[0];

/** The names of the children that an owner is known to want. */
function wantedBy({ metadata, spec: { slots, slip } }) {
  const wanted = slots.filter((slot) => !slip || (slip === "name" && slot === "login"));
  return wanted.map((slot) => `${metadata.name}-${slot}`);
}

/** Judges each state of the clusters by the one before, and by what the user has done. It asks the host nothing. */
class Expectations {
  /** By UID: the child as first seen, the UID of the last owner that wanted it, and what has happened since. */
  #known = new Map();

  /** `ended` is the owner whose deletion the host could see, and `approved` has the UIDs that were just approved. */
  check(owners, children, { ended, approved = [], isUpheaval }) {
    const wanted = new Map(owners.flatMap((owner) => wantedBy(owner).map((name) => [name, owner.metadata.uid])));
    for (const [uid, known] of this.#known) {
      const { name } = known.child.metadata;
      const owner = owners.find(({ metadata }) => metadata.name === ownerNameOf(known.child));
      known.approved = approved.includes(uid);
      known.held &&= !known.approved;
      // An approval lasts while its delete waits, and is spent where the plan keeps the child.
      known.mayBeApproved ||= known.approved;
      known.doubted ||= isUpheaval || (!owner && ended !== known.ownerUid);
      const fate = wanted.has(name) ? "stays" : this.#fateOf(known, owner, ended, isUpheaval);
      const live = children.find(({ metadata }) => metadata.uid === uid);
      if (fate === "stays" && (wanted.has(name) || !known.mayBeApproved))
        assert.deepEqual(live && { data: live.data }, { data: known.child.data }, `${name} was lost`);
      if (fate === "goes") assert.ok(!live, `${name} should have gone`);
      if (!live) this.#known.delete(uid);
    }
    for (const [name, ownerUid] of wanted) {
      const child = children.find(({ metadata }) => metadata.name === name);
      assert.ok(child, `${name} was not made`);
      this.#known.set(child.metadata.uid, { child, ownerUid });
    }
    return children.filter(({ metadata }) => !wanted.has(metadata.name));
  }

  noteHeld(uids) {
    for (const uid of uids) this.#known.get(uid).held = true;
  }

  #fateOf({ child, ownerUid, approved, doubted, held }, owner, ended, isUpheaval) {
    if (!owner) return approved || ended === ownerUid ? "goes" : "stays";
    if (owner.spec.slip || child.kind === "Secret") return approved ? "either" : "stays";
    if (approved) return "goes";
    if (held || isUpheaval) return "stays";
    // Someone has corrected the owner since the upheaval, so this plan may be taken as their wish.
    return doubted ? "either" : "goes";
  }
}

/** Each leftover is in a hold, is Kept with a Warning that counts it, or is counted as an orphan. */
function checkReported(leftovers, held, run) {
  const isKept = (child) => {
    const traces = run.traces.filter(({ object }) => object.name === ownerNameOf(child));
    const kept = traces.at(-1)?.outcomes.filter(({ reason }) => reason === "Kept") ?? [];
    const warning = traces.flatMap(({ events }) => events).findLast(({ reason }) => reason === "ChildKept");
    const counted = warning?.type === "Warning" && 1 + Number(/and (\d+) more/.exec(warning.message)?.[1] ?? 0);
    return kept.some(({ name }) => name === child.metadata.name) && counted === kept.length;
  };
  const rest = leftovers.filter((child) => !held.includes(child.metadata.uid) && !isKept(child));
  assert.equal(
    run.engine.orphans().get(MISHAPS.name),
    rest.length,
    `unreported: ${rest.map((it) => it.metadata.name)}`,
  );
  assert.equal(run.engine.health(MISHAPS.name).held?.deletions ?? 0, held.length);
}

async function follow({ clusters: { home, hub }, connect, clock }, steps, finalizer) {
  for (const [cluster, name] of [
    [home, namespace],
    [hub, HUB],
  ]) {
    await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  }
  const version = (namespaces) =>
    definitionOf({ ...MISHAPS, finalizer, config: { namespaces }, revision: namespaces }, reconcile);
  const [expectations, backups, approvals] = [new Expectations(), [], []];
  let run, link;
  const holds = () => run.engine.holds(MISHAPS.name);
  const heldUids = () => unapproved(holds().record.deletes, approvals).map(({ id }) => id);
  const start = async () => {
    link = interruptible(await connect("hub"));
    run = await startEngine(await connect("home"), { clusters: { hub: link }, clock });
    holds().configure({ approvals: [...approvals] });
    run.engine.install(version("team"));
  };
  const stop = async () => {
    await run?.stop();
    run = undefined;
  };
  const widget = (name, spec) => ({ ...WIDGET, metadata: { namespace: HUB, name }, spec });
  const replaceOwners = async (make) => {
    await link.interrupt(() => removeAll(hub, OWNERS).then(make));
    return { isUpheaval: true };
  };
  const actions = {
    edit: async ({ owner, slots, slip }) => void (await hub.apply(widget(owner, slip ? { slots, slip } : { slots }))),
    async remove({ owner }) {
      const live = await hub.get(widget(owner));
      if (!live) return;
      await hub.delete(live);
      // A list that overtook the watch would hide the deletion.
      if (run) await until("the host has seen it", () => run.last(owner).result === "gone");
      return { ended: (run || finalizer) && live.metadata.uid };
    },
    swapHub: ({ owners }) =>
      replaceOwners(() =>
        Promise.all(Object.entries(owners).map(([name, slots]) => hub.create(widget(name, { slots })))),
      ),
    // In memory the owners keep their UIDs, as in a restore of etcd. A real server gives them new ones.
    restoreHub: ({ to }) =>
      replaceOwners(async () => {
        // A later backup would take an owner forward again, which is an edit like any other.
        backups.length = (to % backups.length) + 1;
        for (const { metadata, spec } of backups.at(-1)) {
          const { name, uid, generation, creationTimestamp } = metadata;
          hub.pin?.(widget(name), { uid, generation, creationTimestamp });
          await hub.apply(widget(name, spec));
        }
      }),
    async mistypeConfig() {
      if (await run.upgrade(version("taem"), version("team"))) return cancelUpgrade(holds());
      await run.settled();
      assert.equal(await run.upgrade(version("team"), version("taem")), undefined);
    },
    approve() {
      const [approved, token] = [heldUids(), run.engine.health(MISHAPS.name).held?.token];
      if (token) approvals.push(token);
      holds().configure({ approvals: [...approvals] });
      return { approved };
    },
  };
  try {
    await start();
    for (const next of steps) {
      if (next.hostIsDown) await stop();
      const facts = await actions[next.type](next);
      if (next.hostIsDown) await start();
      clock?.advance(5_000);
      await run.settled();
      const owners = await listIn(hub, OWNERS);
      const children = (await Promise.all(CHILDREN.map((type) => listIn(home, type)))).flat();
      assert.ok(!owners.some(({ metadata }) => metadata.deletionTimestamp), "a finalizer hangs");
      checkReported(expectations.check(owners, children, facts ?? {}), heldUids(), run);
      expectations.noteHeld(heldUids());
      backups.push(owners);
    }
  } finally {
    await stop();
    await removeAll(hub, OWNERS);
    for (const place of [...CHILDREN, { ...CONFIG_MAP, namespace: "default" }]) await removeAll(home, place);
  }
}

export function mishapHistoryTest(test, environment, { histories }) {
  test("no history of slips and of swapped or restored hubs loses a child, or leaves one behind unreported", async () => {
    const first = ["x", "y"].map((owner) => ({ type: "edit", owner, slots: ["a", "login"] }));
    const history = fc.array(anyStep, { minLength: 4, maxLength: 14, size: "max" });
    const holds = async (steps, finalizer) => follow(await environment(), [...first, ...steps], finalizer);
    await fc.assert(fc.asyncProperty(history, fc.constantFrom(undefined, FINALIZER), holds), {
      seed: Number(process.env.HISTORY_SEED ?? 6),
      numRuns: Number(process.env.HISTORIES ?? histories),
      includeErrorInReport: true,
    });
  });
}
