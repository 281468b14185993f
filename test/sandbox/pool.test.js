import v8 from "node:v8";
import vm from "node:vm";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createPool } from "#host/sandbox/pool.js";
import { until } from "../support/until.js";
import { plugin } from "../support/wat.js";
import { call, echo, joiner, limits, onBang, SPIN } from "./modules.js";

// Spinning calls in these tests end only when the pool closes, so whatever finishes did so beside them.
const forever = { ...limits, timeMs: 3_600_000 };
const ANNOUNCE = "(drop (call $read (i32.const 1024) (i32.const 1)))";

let pool;
test.before.each(() => void (pool = createPool({ threads: 2 })));
test.after.each(() => pool.close());

test("plugins that spin never hold every worker, however many they are", async () => {
  let begun = 0;
  for (let count = 0; count < 3; count++) {
    const spinner = await pool.load(plugin(ANNOUNCE + SPIN), forever);
    for (let calls = 0; calls < 3; calls++) void call(spinner, "{}", () => String(begun++));
  }
  const healthy = await pool.load(echo, limits);
  const end = performance.now() + 600;
  while (begun < 3 || performance.now() < end) assert.is((await call(healthy, "1")).plan, "1");
});

test("a call that spins neither fails nor delays the others in its batch", async () => {
  const guest = await pool.load(onBang(SPIN), forever);
  const requests = ["a", "b", "!", "c", "d"];
  const results = requests.map((request) => call(guest, request));
  const others = await Promise.all(results.toSpliced(2, 1));
  assert.equal(
    others.map(({ plan }) => plan),
    ["a", "b", "c", "d"],
  );
});

test("a slow call gets its whole time limit, and each of its reads is asked once", async () => {
  const countDown = `${ANNOUNCE} (i32.store (i32.const 0) (i32.const 400000000))
    (loop (i32.store (i32.const 0) (i32.sub (i32.load (i32.const 0)) (i32.const 1))) (br_if 0 (i32.load (i32.const 0))))`;
  const guest = await pool.load(onBang(countDown), limits);
  let reads = 0;
  const [slow, quick] = await Promise.all([call(guest, "!", () => String(reads++)), call(guest, "a")]);
  assert.equal([slow.plan, quick.plan, reads], ["!", "a", 1]);
});

test("a plugin's call does not wait for other plugins' backlogs", async () => {
  const [first, second, late] = await Promise.all([1, 2, 3].map(() => pool.load(echo, limits)));
  let done = 0;
  const backlog = [first, second].flatMap((guest) =>
    Array.from({ length: 3000 }, () => call(guest).then(() => done++)),
  );
  await backlog[0];
  await call(late);
  assert.ok(done < backlog.length / 2, `${done} calls went first`);
  await Promise.all(backlog);
});

test("an urgent call goes ahead of its own plugin's backlog, also while that spins", async () => {
  const guest = await pool.load(onBang(ANNOUNCE + SPIN), forever);
  let [begun, done] = [0, 0];
  void call(guest, "!", () => String(begun++));
  await until("the call spins", () => begun > 0);
  for (let count = 0; count < 1000; count++) void call(guest).then(() => done++);
  const urgently = (abandoned) => guest.call({ request: "a", read: () => "", urgent: true, abandoned });
  const [late, wanted] = await Promise.all([urgently(() => true), urgently()]);
  assert.equal([late.end, wanted.plan], ["stopped", "a"]);
  assert.ok(done < 100, `${done} calls went first`);
});

test("an urgent call does not wait for its plugin's urgent calls that spin", async () => {
  const guest = await pool.load(onBang(ANNOUNCE + SPIN), forever);
  let [begun, answer] = [0];
  const urgently = (request) => guest.call({ request, read: () => String(begun++), urgent: true });
  for (let count = 0; count < 12; count++) void urgently("!");
  await until("one spins", () => begun > 0);
  void urgently("a").then((result) => (answer = result));
  assert.is((await until("it is answered", () => answer, { timeoutMs: 20_000 })).plan, "a");
});

test("whatever the replies do, each call is asked each read once and gets its own answers", async () => {
  const guest = await pool.load(joiner, limits);
  const shared = fc.oneof({ weight: 20, arbitrary: fc.constant("same") }, fc.constantFrom("other", undefined));
  const calls = fc.record({ shared, request: fc.constantFrom("x", "y"), own: fc.constantFrom("1", "1", "1", "2") });
  const rounds = fc.array(fc.array(calls, { maxLength: 20, size: "max" }), { maxLength: 6 });
  async function check({ shared, request, own }) {
    const asked = [];
    const result = await call(guest, request, (query) => (asked.push(query) === 1 ? shared : own));
    if (shared === undefined) return assert.equal([result.end, result.logs, asked], ["stopped", [], ["shared"]]);
    assert.equal(
      [result.plan, result.logs, asked],
      [shared + own, [{ level: 1, message: shared }], ["shared", request]],
    );
  }
  const property = fc.asyncProperty(rounds, async (all) => {
    for (const round of all) await Promise.all(round.map(check));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a crash on a speculative reply that was out of date is not the call's result", async () => {
  const trapOnLongReply = `(if (i32.gt_u (call $read (i32.const 0) (i32.const 1)) (i32.const 2)) (then unreachable))`;
  const guest = await pool.load(onBang(trapOnLongReply), limits);
  for (let count = 0; count < 5; count++) assert.is((await call(guest, "!", () => "long")).kind, "trap");
  assert.is((await call(guest, "!", () => "ok")).plan, "!");
});

test("a call whose worker dies is run again, and fails only if that worker dies too, and the pool goes on", async () => {
  const workers = [];
  const note = (worker) => workers.push(worker);
  await pool.close();
  await new Promise(setImmediate);
  process.on("worker", note);
  pool = createPool({ threads: 2 });
  const guest = await pool.load(onBang(`(loop ${ANNOUNCE} (br 0))`), limits);
  const ended = [];
  function endItsWorker() {
    for (const worker of workers.splice(0)) {
      ended.push(worker);
      void worker.terminate();
    }
    return "{}";
  }
  const result = await call(guest, "!", endItsWorker);
  assert.ok(ended.length >= 2);
  await until("those workers have exited", () => ended.every(({ threadId }) => threadId === -1));
  process.off("worker", note);
  assert.match(result.message, "the call's worker was lost");
  assert.is((await call(guest, "b")).plan, "b");
});

test("closing the pool stops running and waiting calls", async () => {
  const guest = await pool.load(plugin(ANNOUNCE + SPIN), forever);
  let begun = 0;
  const results = [1, 2, 3].map(() => call(guest, "{}", () => String(begun++)));
  await until("a call has begun", () => begun > 0);
  await pool.close();
  for (const result of await Promise.all([...results, call(guest)])) assert.is(result.end, "stopped");
});

test("nothing of an unloaded plugin is kept, even while its guest is", async () => {
  v8.setFlagsFromString("--expose-gc");
  const collect = vm.runInNewContext("gc");
  const { compile } = WebAssembly;
  let module;
  WebAssembly.compile = async (bytes) => (module = new WeakRef(await compile(bytes))).deref();
  const guest = await pool.load(joiner, limits).finally(() => (WebAssembly.compile = compile));
  await call(guest);
  guest.unload();
  await until("the module is collected", () => (collect(), module.deref() === undefined), { timeoutMs: 10_000 });
  assert.is((await call(guest)).end, "stopped");
});

test.run();
