// What the engine's tests on a real server share: one control plane a suite, and a namespace and plugin name a test.
import { suite } from "uvu";
import { standInCrd, startCluster } from "../support/cluster.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";

export const WIDGET = { apiVersion: "example.com/v1", kind: "Widget" };
export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const SECRET = { apiVersion: "v1", kind: "Secret" };

export const configMap = (name, data, metadata) => ({ ...CONFIG_MAP, metadata: { name, ...metadata }, data });
export const marksOf = (object) =>
  Object.keys(object.metadata.annotations ?? {}).filter((key) => key.startsWith("owner.reconcilium.dev/"));

/** A plugin whose objects carry their own plan, as JSON text so that the server leaves it as it is. */
export const obedient = (object) => object.spec.plan;

class TestContext {
  runs = [];

  constructor(cluster, namespace) {
    this.cluster = cluster;
    this.namespace = namespace;
  }

  /** Starts an engine with one plugin, by default for this namespace's Widgets and ConfigMaps. */
  async start(plugin = {}, reconcile = obedient, { via = this.cluster, ...options } = {}) {
    const run = await startEngine(via, options);
    this.runs.push(run);
    run.install(this.plugin(plugin), reconcile);
    return run;
  }

  plugin(changes) {
    return { name: this.namespace, for: this.in(WIDGET), owns: [this.in(CONFIG_MAP)], ...changes };
  }

  in(kind, name) {
    return { ...kind, namespace: this.namespace, name };
  }

  /** Makes or changes a Widget that asks for this plan. */
  plan(name, plan, metadata) {
    const spec = { plan: typeof plan === "string" ? plan : JSON.stringify(plan) };
    return this.cluster.apply({ ...WIDGET, metadata: { name, namespace: this.namespace, ...metadata }, spec });
  }

  create(object) {
    return this.cluster.create({ ...object, metadata: { namespace: this.namespace, ...object.metadata } });
  }

  get(kind, name) {
    return this.cluster.get(this.in(kind, name));
  }

  gone(kind, name) {
    return until(`${name} is gone`, async () => !(await this.get(kind, name)));
  }

  events(reason) {
    return until(`there is an event ${reason}`, async () => {
      const events = await this.cluster.list(this.in({ apiVersion: "events.k8s.io/v1", kind: "Event" }));
      const found = events.filter((event) => event.reason === reason);
      return found.length > 0 && found;
    });
  }

  /** The host's writes, by the audit log, while `action` runs. */
  async writesDuring(action) {
    const since = await this.cluster.auditMark();
    await action();
    return this.cluster.writes({ since });
  }
}

/** `parts` each add tests, whose argument is a fresh TestContext. */
export function runOnRealCluster(name, parts, options) {
  const tests = suite(name);
  let cluster;
  let context;
  tests.before(async () => {
    cluster = await startCluster({ audit: true, ...options });
    await cluster.installCrds([standInCrd(WIDGET.apiVersion, WIDGET.kind, { namespaced: true, status: true })]);
  });
  tests.after(() => cluster?.stop());
  const only = new RegExp(process.argv[2] ?? "");
  const test = (title, body) => {
    if (!only.test(title)) return;
    tests(title, async () => {
      context = new TestContext(cluster, await cluster.namespace());
      try {
        await body(context);
      } finally {
        for (const run of context.runs) await run.stop();
      }
    });
  };
  for (const part of parts) part(test);
  tests.run();
}
