// Rounds of seeded changes and faults against a host process. Each round ends with the faults lifted and a check.
import fs from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { manifestOf, withManifest } from "#host/catalog/manifest.js";
import { withCustomSection } from "#host/sandbox/sections.js";
import { afterAWhile } from "../../test/faults/backups.js";
import { HubAddress } from "../../test/faults/hub-address.js";
import { CONFIG_MAP } from "../../test/faults/objects.js";
import { bundled } from "../../test/plugins/support/call.js";
import { CLUSTER_NAME } from "../../test/plugins/support/ocm.js";
import { startCluster } from "../../test/support/cluster.js";
import { startHost } from "../../test/support/host.js";
import { startProxy } from "../../test/support/proxy.js";
import { grantAtHome } from "../../test/support/rights.js";
import { until } from "../../test/support/until.js";
import { anyDatabaseChanges, Databases } from "./databases.js";
import { holdOf, unreported } from "./leftovers.js";
import { emptyReport } from "./report.js";
import { anyChange, anyWorks, Workload } from "./workload.js";

const CHANGES_A_ROUND = 40;
const FAULTS_A_ROUND = 4;
const CHANGES_A_FAULT = 6;
const PROBE = ["--expose-gc", "--import", import.meta.resolve("./heap-probe.js")];

const isWrite = ({ verb }) => verb === "patch" || verb === "delete";

/** Each strikes at once, or gives a rule that lasts for the next few changes. */
const NETWORK_FAULTS = {
  "cut watches": (proxy) => void proxy.cut(),
  "ended watches": (proxy) => void proxy.finish(),
  "expired watches": (proxy) => void proxy.expire(),
  "stalled watch": (proxy) => proxy.stall({ verb: "watch", resource: "configmaps" }),
  "held writes": (proxy) => proxy.hold(isWrite),
  "lost replies": (proxy) => proxy.drop(isWrite, { times: 4, afterServer: true }),
  "lost requests": (proxy) => proxy.drop({}, { times: 4 }),
  "500s": (proxy) => proxy.fail({}, { code: 500, times: 6 }),
  "429s": (proxy) => proxy.fail({}, { code: 429, retryAfter: 1, times: 6 }),
  delay: (proxy) => proxy.delay({}, 200),
  "small chunks": (proxy) => proxy.rechunk({}, 97),
};

export class Soak {
  #version = 0;
  #judgedDeletes = 0;
  /** Set while the plugin's reconciler is for another kind. */
  #otherKind;
  #mistyped = false;
  #approval;
  /** The second hub, from the first swap on. */
  #spare;
  #snapshot;

  /** `slowFaults` adds a second hub, and faults that last up to a minute; `patienceMs` is how long a change may take. */
  constructor(cluster, { seed, pauseMs = 0, slowFaults = false, patienceMs = 150_000, nodeArgs = [] }) {
    Object.assign(this, { cluster, seed, pauseMs, slowFaults, patienceMs, nodeArgs });
    this.report = emptyReport(seed);
  }

  async start() {
    const { cluster } = this;
    const namespace = await cluster.namespace();
    this.proxy = await startProxy(cluster);
    this.workload = new Workload(cluster, namespace);
    this.databases = new Databases(cluster, namespace, (name) => this.workload.drop(name));
    await this.databases.start();
    const plugins = this.#plugins();
    this.hubAddress = new HubAddress(this.proxy, [plugins[0], { ...this.#plugins(CONFIG_MAP)[0], name: "other-kind" }]);
    await this.hubAddress.prepare(cluster);
    this.kubeconfig = this.proxy.via(await grantAtHome(cluster, namespace, plugins));
    await this.workload.start();
    await this.#startHost();
    await this.#judge();
  }

  async stop() {
    await this.host?.kill();
    await this.proxy?.stop();
    await this.workload?.stop();
    await this.#spare?.stop();
  }

  async round({ kills }) {
    const { changes, databaseChanges, faults, upheavalAt, lostWorks } = this.#draw();
    const { rounds } = this.report;
    if (rounds % 2 === 1) await this.#loseWorks(lostWorks);
    if (rounds % 10 === 2) await this.#renamePlugin();
    if (this.slowFaults && rounds % 12 === 2) await this.#swapHub();
    else if (this.workload.hub === this.#spare && [4, 6, 8, 10].includes(rounds % 12)) await this.#backUpOrRestoreHub();
    if (rounds % 4 === 1) this.#mistypeConfig();
    const rules = new Map();
    for (const [step, change] of changes.entries()) {
      if (step === upheavalAt) await this.#upheave(kills);
      for (const fault of faults) {
        if (fault.at === step) rules.set(fault, NETWORK_FAULTS[this.#count(fault.name)](this.proxy));
        if (fault.at + CHANGES_A_FAULT === step) rules.get(fault)?.end();
      }
      for (const [index, { at, change }] of databaseChanges.entries()) {
        // Each is replaced in its turn, before it has used up its allowance of Events.
        if (at === step)
          await this.databases.change(index, (rounds + index) % 4 === 0 ? "replace" : this.#count(change));
      }
      await this.workload[change.type](change);
      this.report.changes++;
      await pause(this.pauseMs);
    }
    await this.workload.restoreTheRest();
    this.proxy.reset();
    if (this.#mistyped) await this.#correctConfig();
    if (this.#otherKind) await this.#turnBack();
    this.report.rounds++;
    await this.check();
  }

  async check() {
    await this.#judge();
    await this.#sample();
  }

  /** Waits for the cluster to be as it should, and reports whatever is not. */
  async #judge({ approving = false } = {}) {
    const { workload, report, proxy } = this;
    const isRight = async () => {
      const { leftovers, ...problems } = await this.#differences();
      if (Object.values(problems).flat().length === 0 && (await unreported(this, leftovers)).length === 0) return true;
      await (approving ? this.#approve() : pause(this.pauseMs * 3));
    };
    await until("the cluster is as planned", isRight, { timeoutMs: this.patienceMs }).catch(async () => {
      const { leftovers, ...problems } = await this.#differences();
      problems.unreported = await unreported(this, leftovers);
      report.readiness ??= (await this.host.get("/readyz")).text;
      for (const [finding, list] of Object.entries(problems)) for (const it of list) report[finding].add(it);
    });
    const deletes = proxy.requests({ verb: "delete" }).slice(this.#judgedDeletes);
    this.#judgedDeletes += deletes.length;
    const deleted = deletes.filter(({ status }) => status < 300).map(({ name }) => name);
    report.deletes += deleted.length;
    for (const name of workload.unwarranted(deleted)) report.wronglyDeleted.add(name);
  }

  async #differences() {
    const [works, databases] = await Promise.all([this.workload.differences(), this.databases.differences()]);
    return Object.fromEntries(Object.keys(works).map((key) => [key, [...works[key], ...databases[key]]]));
  }

  /** The hub's address comes to lead to the other control plane, which has some of the works, or older ones. */
  async #swapHub() {
    this.#count("swapped hub");
    if (!this.#spare) await this.hubAddress.prepare((this.#spare = await startCluster()));
    const next = this.workload.hub === this.#spare ? this.cluster : this.#spare;
    await this.workload.prepareSwap(next);
    this.hubAddress.leadTo(next);
    await this.#recoverFromHub();
  }

  /** The second hub's etcd is copied in one round, and put back two rounds later. */
  async #backUpOrRestoreHub() {
    const { plane } = this.#spare;
    const snapshot = this.#snapshot;
    this.#snapshot = snapshot ? undefined : { etcd: plane.snapshot(), works: this.workload.snapshot() };
    if (!snapshot) return;
    this.#count("restored hub");
    await this.workload.expectWorks(snapshot.works);
    await plane.restore(snapshot.etcd);
    fs.rmSync(snapshot.etcd, { recursive: true });
    await this.#recoverFromHub();
  }

  /** What the hub no longer asks for must be held. One work is put back, and the rest is approved. */
  async #recoverFromHub() {
    await this.#judge();
    await this.workload.bringOneBack();
    await this.#judge();
    await this.workload.approved();
    await this.#approve();
    await this.#judge();
  }

  /** An approved delete is still wrong unless some change has dropped that child. */
  async #approve() {
    const { token = this.#approval } = (await holdOf(this, this.workload.plugin)) ?? {};
    if (token === this.#approval) return;
    this.#approval = token;
    this.host.setPlugins(this.#plugins());
  }

  #mistypeConfig() {
    this.#count("mistyped config");
    this.#mistyped = true;
    this.host.setPlugins(this.#plugins());
  }

  async #correctConfig() {
    const isHeld = async () => (await holdOf(this, "databases"))?.reason === "UpgradeHeld";
    await until("the mistyped config is held", isHeld, { timeoutMs: this.patienceMs }).catch(() => {
      this.report.unreported.add(`the mistyped config of round ${this.report.rounds}`);
    });
    this.#mistyped = false;
    this.host.setPlugins(this.#plugins());
    // The next host has a new disk, and so no version to compare this one with.
    await until("the corrected config has taken over", async () => !(await isHeld()), { timeoutMs: this.patienceMs });
  }

  /** The round's changes then restore them, in any order. */
  async #loseWorks(places) {
    this.#count("restore");
    await this.workload.lose(places);
    await this.#judge();
    await afterAWhile();
  }

  async #renamePlugin() {
    this.#count("renamed Plugin");
    this.workload.renamePlugin();
    this.host.setPlugins(this.#plugins());
    await this.#judge();
  }

  async #turnBack() {
    const { namespace, plugin } = this.workload;
    const hasTakenOver = async () => {
      const { data } = await this.cluster.get({ ...CONFIG_MAP, namespace, name: `reconcilium-${plugin}` });
      return JSON.parse(data["record.json"]).finalizers.length === 0;
    };
    await until("the version for another kind has released the works", hasTakenOver, { timeoutMs: this.patienceMs });
    this.#otherKind = undefined;
    this.host.setPlugins(this.#plugins());
    // This version deletes what was dropped meanwhile, which the other would not, and it saw no work deleted.
    const isBack = async () => !(await hasTakenOver()) || void (await this.#approve());
    await until("the version for works has taken over", isBack, { timeoutMs: this.patienceMs });
    await this.#judge({ approving: true });
  }

  #draw() {
    const exactly = (length, item) => fc.array(item, { minLength: length, maxLength: length });
    const fault = fc.record({ name: fc.constantFrom(...Object.keys(NETWORK_FAULTS)), at: fc.nat(CHANGES_A_ROUND - 1) });
    const round = fc.record({
      changes: exactly(CHANGES_A_ROUND, anyChange),
      databaseChanges: anyDatabaseChanges(CHANGES_A_ROUND),
      lostWorks: anyWorks,
      faults: exactly(FAULTS_A_ROUND, fault),
      // A new start reconciles everything, and would hide the loss of any change before it.
      upheavalAt: fc.integer({ min: 2, max: CHANGES_A_ROUND / 4 }),
    });
    return fc.sample(round, { seed: this.seed * 1_000 + this.report.rounds, numRuns: 1, unbiased: true })[0];
  }

  async #upheave(kills) {
    const { rounds } = this.report;
    if (this.slowFaults && rounds % 40 === 14) {
      this.#count("API server restart");
      await this.cluster.plane.restartApiServer();
    } else if (this.slowFaults && rounds % 40 === 34) {
      this.#count("silent watches");
      this.proxy.freeze();
    } else if (kills && rounds % 2 === 0) {
      this.#count("SIGKILL");
      this.#noteFailures();
      await this.host.kill();
      await this.#startHost();
    } else if (rounds % 2 === 1) {
      this.#count("upgrade");
      if (rounds % 8 === 3) this.#otherKind = CONFIG_MAP;
      if (this.#otherKind) this.#count("another kind");
      this.#version++;
      this.host.setPlugins(this.#plugins());
    }
  }

  #plugins(otherKind = this.#otherKind) {
    const versionOf = (module) => withCustomSection(module, "version", Buffer.from(String(this.#version)));
    const account = (name) => ({ namespace: this.workload.namespace, name });
    const agent = versionOf(bundled("manifest-work"));
    const manifest = manifestOf(agent);
    const reconcilers = manifest.reconcilers.map((it) => ({ ...it, for: { ...it.for, ...otherKind } }));
    const module = withManifest(agent, { ...manifest, reconcilers });
    return [
      {
        name: this.workload.plugin,
        annotations: this.#approval && { "reconcilium.dev/approve": this.#approval },
        module,
        serviceAccount: account("works"),
        config: { clusterName: CLUSTER_NAME },
        clusters: ["hub"],
      },
      { name: "reloader", module: versionOf(bundled("reloader")), serviceAccount: account("reloader") },
      {
        name: "databases",
        module: versionOf(this.databases.module),
        serviceAccount: account("databases"),
        config: this.databases.config({ mistyped: this.#mistyped }),
      },
    ];
  }

  async #startHost() {
    const { kubeconfig } = this;
    // A host that cannot reach its cluster at start exits.
    this.proxy.reset();
    const args = ["--cluster", `hub=${this.hubAddress.kubeconfig}`, "--namespace", this.workload.namespace];
    this.host = await startHost({ kubeconfig, plugins: this.#plugins(), args, nodeArgs: [...PROBE, ...this.nodeArgs] });
    this.report.samples = [];
  }

  async #sample() {
    const { host, proxy, report } = this;
    this.#noteFailures();
    // A comparison of two versions may be watching more for a moment. A leak is what stays.
    const isBack = () => proxy.watches().length <= (report.samples[0]?.watches ?? Infinity);
    await until("no more watches are open than at first", isBack, { timeoutMs: 10_000 }).catch(() => {});
    host.signal("SIGUSR2");
    const { heapUsed } = await host.logged(new RegExp(`"heapSample":${report.samples.length + 1},`));
    report.samples.push({ heapBytes: heapUsed, sockets: proxy.sockets, watches: proxy.watches().length });
  }

  #noteFailures() {
    // Node's own warnings would break a JSON log.
    for (const line of this.host.stderr.split("\n").slice(0, -1)) {
      if (!line.startsWith("{")) this.report.hostFailures.add(line);
    }
    for (const { level, message } of this.host.logs) {
      if (level === "error" || message?.startsWith("the host failed")) this.report.hostFailures.add(message);
    }
  }

  #count(fault) {
    this.report.faults[fault] = (this.report.faults[fault] ?? 0) + 1;
    return fault;
  }
}
