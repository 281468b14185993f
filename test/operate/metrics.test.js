import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { Metrics } from "#host/operate/metrics/metrics.js";
import { throttled } from "#host/operate/metrics/throttled.js";
import { tool } from "../support/tools.js";

const queue = { depth: 3, active: 1, limit: 32, adds: 9, retries: 2, unfinishedMs: 1500, longestRunningMs: 1500 };
const report = {
  plugins: [{ name: "copy", health: { state: "Ready" }, reconcilers: [{ name: "main", objects: 5, queue }] }],
  caches: [{ cluster: "", apiVersion: "v1", kind: "Secret", scope: 'a"b\\\n} 1', objects: 7, silentMs: 2000 }],
  reviews: { entries: 1, hits: 4, misses: 1 },
};
const wanted = [{ name: "copy", phase: "Ready", held: { deletions: 412 }, orphans: 2 }];
const election = { name: "reconcilium", shards: 4, held: [0, 3] };

function busy() {
  const metrics = new Metrics();
  const base = { plugin: "copy", reconciler: "main", result: "applied", queuedMs: 1, callMs: 250, totalMs: 500 };
  const call = (more) => metrics.call({ ...base, writes: [], skippedWrites: 0, errors: [], ...more });
  call({
    writes: [{ action: "create" }, { action: "create" }, { action: "evict" }],
    skippedWrites: 3,
    memoryBytes: 131072,
  });
  call({ requeueAfter: 30, memoryBytes: 65536, slowedMs: 100 });
  call({ errors: ["hunter2"], writes: [{ action: "create", refusal: { reason: "Forbidden", message: "hunter2" } }] });
  call({ result: "failed", failure: "timeout", totalMs: 100_000 });
  call({ result: "waiting" });
  const count = metrics.requestCounter("https://127.0.0.1:6443");
  for (const code of [200, 200, 0]) count("GET", code);
  for (const status of [200, undefined])
    metrics.exchange({ plugin: "copy", endpoint: "vault", method: "PUT", status, ms: 250 });
  metrics.exchange({ plugin: "copy", endpoint: "vault", method: "POST", status: 401, ms: 250, signIn: true });
  metrics.hook({ plugin: "copy", reconciler: "check", hook: { verdict: "denied" } });
  metrics.webhookRequest("/admit/copy/check")(200);
  metrics.webhookRequest("/admit/copy/check");
  return metrics;
}

test("calls, queues and requests appear under controller-runtime's names", async () => {
  const lines = (await busy().render(report, wanted, election)).split("\n");
  const [controller, reconciler] = ['controller="copy/main"', 'plugin="copy",reconciler="main"'];
  const expected = [
    `controller_runtime_reconcile_total{${controller},result="success"} 1`,
    `controller_runtime_reconcile_total{${controller},result="requeue_after"} 1`,
    `controller_runtime_reconcile_total{${controller},result="requeue"} 1`,
    `controller_runtime_reconcile_errors_total{${controller}} 2`,
    `controller_runtime_reconcile_time_seconds_bucket{le="0.25",${controller}} 0`,
    `controller_runtime_reconcile_time_seconds_bucket{le="0.5",${controller}} 4`,
    `controller_runtime_reconcile_time_seconds_bucket{le="+Inf",${controller}} 5`,
    `controller_runtime_reconcile_time_seconds_sum{${controller}} 102`,
    `controller_runtime_max_concurrent_reconciles{${controller}} 32`,
    `workqueue_depth{name="copy/main",${controller}} 3`,
    'rest_client_requests_total{code="200",host="127.0.0.1:6443",method="GET"} 2',
    'rest_client_requests_total{code="<error>",host="127.0.0.1:6443",method="GET"} 1',
    'leader_election_master_status{name="reconcilium"} 1',
    `reconcilium_plugin_cpu_seconds_total{${reconciler}} 1.25`,
    `reconcilium_plugin_memory_peak_bytes{${reconciler}} 131072`,
    `reconcilium_plugin_failures_total{${reconciler},cause="timeout"} 1`,
    `reconcilium_plugin_writes_total{${reconciler},action="create"} 2`,
    `reconcilium_plugin_writes_refused_total{${reconciler},reason="Forbidden"} 1`,
    `reconcilium_plugin_writes_skipped_total{${reconciler}} 3`,
    `reconcilium_plugin_writes_total{${reconciler},action="evict"} 1`,
    `reconcilium_plugin_writes_total{${reconciler},action="delete"} 0`,
    'reconcilium_plugin_deletions_held{plugin="copy"} 412',
    'reconcilium_plugin_orphans{plugin="copy"} 2',
    'reconcilium_endpoint_requests_total{plugin="copy",endpoint="vault",method="PUT",code="200"} 1',
    'reconcilium_endpoint_requests_total{plugin="copy",endpoint="vault",method="PUT",code="<error>"} 1',
    'reconcilium_endpoint_sign_ins_total{plugin="copy",endpoint="vault",code="401"} 1',
    'reconcilium_endpoint_request_duration_seconds_sum{plugin="copy",endpoint="vault"} 0.5',
    'reconcilium_hook_calls_total{plugin="copy",hook="check",result="denied"} 1',
    'controller_runtime_webhook_requests_total{webhook="/admit/copy/check",code="200"} 1',
    'controller_runtime_webhook_latency_seconds_count{webhook="/admit/copy/check"} 1',
    'controller_runtime_webhook_requests_in_flight{webhook="/admit/copy/check"} 1',
  ];
  assert.equal(
    expected.filter((line) => !lines.includes(line)),
    [],
  );
  assert.not.match(lines.join(), "hunter2");
});

test("promtool finds nothing wrong, with an awkward label or with nothing to show", async () => {
  const empty = { ...report, plugins: [], caches: [] };
  const labels = [
    { plugin: "a", x: 'a"b\\\n} 1' },
    { plugin: "b" },
    { plugin: "a", x: "1,y:2" },
    { plugin: "a", x: "1", y: "2" },
  ];
  const gauges = labels.map((labels, index) => ({ name: "lag", value: 1e21, labels, help: index ? "a\n\\" : " " }));
  const full = await busy().render(report, wanted, election, gauges);
  assert.is(full.match(/^reconcilium_custom_lag\{.*\} 1e\+21$/gm).length, 4);
  for (const input of [full, await new Metrics().render(empty, [])]) {
    const { status, stdout, stderr } = spawnSync(await tool("promtool"), ["check", "metrics"], {
      input,
      encoding: "utf8",
    });
    assert.is(status, 0, stdout + stderr);
  }
});

test("a removed plugin's counts are forgotten, and a new one starts at zero", async () => {
  const metrics = busy();
  metrics.removed("copy");
  assert.not.match(await metrics.render({ ...report, plugins: [] }, []), "copy");
  assert.match(
    await metrics.render(report, wanted),
    'controller_runtime_reconcile_errors_total{controller="copy/main"} 0',
  );
});

test("a plugin that was refused is not ready, whether or not an older version runs; a suspended one is left out", async () => {
  const phases = { copy: "Refused", absent: "Refused", good: "Ready", paused: "Suspended" };
  const text = await new Metrics().render(
    report,
    Object.entries(phases).map(([name, phase]) => ({ name, phase })),
  );
  assert.equal(text.match(/(?<=^reconcilium_plugin_ready).*/gm), [
    '{plugin="copy"} 0',
    '{plugin="absent"} 0',
    '{plugin="good"} 1',
  ]);
});

test("the manual lists exactly the host's own metrics", async () => {
  const names = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))].sort();
  const manual = fs.readFileSync(new URL("../../docs/metrics.md", import.meta.url), "utf8");
  assert.equal(
    names(manual, /^\| `(\w+)`/gm),
    names(await busy().render(report, wanted, election), /^# TYPE (?!process_|nodejs_)(\w+)/gm),
  );
});

test("aborts and traps count as panics, and other failures do not", async () => {
  const metrics = new Metrics();
  const base = { plugin: "copy", reconciler: "main", result: "failed", queuedMs: 0, callMs: 0, totalMs: 0 };
  for (const failure of ["abort", "trap", "timeout"])
    metrics.call({ ...base, failure, writes: [], skippedWrites: 0, errors: [] });
  assert.match(
    await metrics.render(report, wanted),
    'controller_runtime_reconcile_panics_total{controller="copy/main"} 2',
  );
});

test("a costly count is repeated only after a hundred times as long as it took", () => {
  const clock = new ManualClock();
  let runs = 0;
  const count = throttled(() => (clock.advance(50), ++runs), clock);
  const after = (ms) => (clock.advance(ms), count());
  assert.equal([after(0), after(4900), after(100)], [1, 1, 2]);
});

test.run();
