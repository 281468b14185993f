// One suite for both sandboxes: a fixture must see what production sees.
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { LIMITS } from "#host/sandbox/limits.js";
import { createPool } from "#host/sandbox/pool.js";
import { data, plugin, scripted, wat } from "../support/wat.js";
import { call, echo, joiner, limits, SPIN } from "./modules.js";

const OUTPUT = "(call $output (i32.const 0) (i32.const 2))";
const MiB = 1024 * 1024;

const BAD_MODULES = [
  ["an endless loop", plugin(SPIN), "timeout", /after 100ms.*spec\.limits\.time/, { timeMs: 100 }],
  ["an endless start function", plugin("", `(func $f ${SPIN}) (start $f)`), "timeout", /timed out/, { timeMs: 100 }],
  [
    "a memory hog",
    plugin("(loop (br_if 0 (i32.ge_s (memory.grow (i32.const 1)) (i32.const 0)))) unreachable"),
    "memory",
    /the limit is 4 MiB; raise spec\.limits\.memory/,
  ],
  [
    "one allocation past the limit",
    plugin("(if (i32.lt_s (memory.grow (i32.const 9000)) (i32.const 0)) (then unreachable))"),
    "memory",
    /spec\.limits\.memory/,
  ],
  ["a trap", plugin("(call $inner)", "(func $inner unreachable)"), "trap", /^unreachable in inner$/],
  ["a stack overflow", plugin("(call $reconcile (i32.const 0))"), "trap", /^stack overflow in reconcile$/],
  ["a load out of bounds", plugin("(drop (i32.load (i32.const -4)))"), "trap", /out of bounds/],
  ["a segment out of bounds", plugin("", data(2 ** 30, "x")), "trap", /out of bounds/],
  ["no plan", plugin(""), "protocol", /without calling host\.output/],
  ["two plans", plugin(OUTPUT + OUTPUT), "protocol", /twice/],
  ["a trap after the plan", plugin(`${OUTPUT} unreachable`), "trap", /unreachable/],
  ["input out of range", plugin("(call $input (i32.const -1))"), "protocol", /host\.input.*outside/],
  [
    "a query out of range",
    plugin("(drop (call $read (i32.const 8) (i32.const -1)))"),
    "protocol",
    /host\.read.*outside/,
  ],
  ["a plan out of range", plugin("(call $output (i32.const -8) (i32.const 16))"), "protocol", /host\.output.*outside/],
  ["a log out of range", plugin("(call $log (i32.const 1) (i32.const 0) (i32.const -1))"), "protocol", /host\.log/],
  ["a plan that is not UTF-8", plugin(OUTPUT, '(data (i32.const 0) "\\c3\\28")'), "protocol", /plan is not UTF-8/],
  [
    "a huge plan",
    plugin(`(drop (memory.grow (i32.const 600))) (call $output (i32.const 0) (i32.const ${LIMITS.planBytes + 1}))`),
    "protocol",
    /the plan is 32 MiB: the limit is 32 MiB/,
    { memoryBytes: 64 * MiB },
  ],
  [
    "a huge query",
    plugin("(drop (call $read (i32.const 0) (i32.const 99999)))"),
    "protocol",
    /query is.*limit is 64 KiB/,
  ],
  [
    "a flood of reads",
    plugin("(loop (drop (call $read (i32.const 0) (i32.const 2))) (br 0))"),
    "protocol",
    /too many reads: the limit is 10000/,
  ],
  [
    "a flood of logs",
    plugin("(loop (call $log (i32.const 1) (i32.const 0) (i32.const 60000)) (br 0))"),
    "timeout",
    /timed out/,
    { timeMs: 100 },
  ],
  [
    "a violation that the module catches",
    plugin(`(try (do (call $input (i32.const -1))) (catch_all)) (try (do ${OUTPUT}) (catch_all))`),
    "protocol",
    /host\.input/,
  ],
  [
    "an abort whose strings lie about their size",
    plugin(
      "(call $abort (i32.const 4) (i32.const -1) (i32.const 1) (i32.const 1))",
      '(data (i32.const 0) "\\ff\\ff\\ff\\ffn\\00o\\00")',
    ),
    "abort",
    /^no\0{4094} in reconcile$/,
  ],
];

for (const [name, create] of Object.entries({ pool: createPool, inline: createInlineSandbox })) {
  const test = suite(name);
  const sandbox = create();
  const load = (bytes, overrides) => sandbox.load(bytes, { ...limits, ...overrides });
  test.after(() => sandbox.close());

  test("a request reaches the module, and its plan the host, byte for byte", async () => {
    const request = '\ufeff{"n":9223372036854775807,"s":"\u0000\u007f\u0085é\u2028😀"}';
    assert.is((await call(await load(echo), request)).plan, request);
  });

  test("reads are answered in order, and logs come with the result", async () => {
    const asked = [];
    const result = await call(await load(joiner), "mine", (query) => `<é${asked.push(query)}>`);
    assert.equal(asked, ["shared", "mine"]);
    assert.is(result.plan, "<é1><é2>");
    assert.equal(result.logs, [{ level: 1, message: "<é1>" }]);
  });

  test("a reply of several megabytes arrives whole", async () => {
    const reply = Array.from({ length: 400_000 }, (_, index) => `${index}é`).join("");
    const result = await call(await load(joiner), "mine", (query) => (query === "shared" ? reply : "."));
    assert.ok(result.plan === `${reply}.`);
    assert.ok(result.memoryBytes > Buffer.byteLength(reply) && result.memoryBytes <= limits.memoryBytes);
    assert.is(result.logs[0].message.at(-1), "…");
  });

  test("an unanswered read stops the call, even if the module catches that", async () => {
    const read = "(try (do (drop (call $read (i32.const 0) (i32.const 2)))) (catch_all))";
    let reads = 0;
    const result = await call(await load(plugin(read + read + OUTPUT)), "{}", () => void reads++);
    assert.equal([result.end, reads], ["stopped", 1]);
  });

  test("a read that throws fails the call and does not reject", async () => {
    const result = await call(await load(joiner), "{}", () => JSON.parse("{"));
    assert.match(result.message, "the host could not answer a read");
  });

  test("a call may read only so many bytes", async () => {
    const reply = "x".repeat(LIMITS.readBytesPerCall + 1);
    assert.match((await call(await load(joiner), "{}", () => reply)).message, "read too much");
  });

  test("the start function may use the host's imports", async () => {
    const guest = await load(plugin("", `${data(0, "{}")} (func $early ${OUTPUT}) (start $early)`));
    assert.is((await call(guest)).plan, "{}");
  });

  test("no byte or global of an earlier call is left for a later one", async () => {
    const search = `(local $at i32)
      (if (global.get $used) (then unreachable))
      (loop
        (if (i32.load (local.get $at)) (then unreachable))
        (local.set $at (i32.add (local.get $at) (i32.const 4)))
        (br_if 0 (i32.lt_u (local.get $at) (i32.shl (memory.size) (i32.const 16)))))
      (global.set $used (i32.const 1))
      ${OUTPUT}`;
    const fill = "(memory.fill (i32.const 0) (i32.const 65) (i32.shl (memory.size) (i32.const 16)))";
    const searcher = await load(plugin(search + fill, "(global $used (mut i32) (i32.const 0))"));
    const others = [fill, `${fill} unreachable`, `(drop (memory.grow (i32.const 3))) ${fill}`];
    for (const body of others) {
      await call(await load(plugin(body)));
      for (const result of await Promise.all([call(searcher), call(searcher)])) assert.is(result.end, "plan");
    }
  });

  test("a table cannot grow past its maximum", async () => {
    const grow = "(if (i32.ge_s (table.grow (ref.null func) (i32.const 9000000)) (i32.const 0)) (then unreachable))";
    assert.is((await call(await load(plugin(grow + OUTPUT, "(table 1 10 funcref)")))).end, "plan");
  });

  test("logs past the limit are dropped, with a line that says so", async () => {
    const log = "(call $log (i32.const 9) (i32.const 0) (i32.const 2))";
    const { logs, end } = await call(await load(plugin(log.repeat(500) + OUTPUT)));
    assert.equal([end, logs.length, logs[0].level], ["plan", LIMITS.logsPerCall + 1, 3]);
    assert.match(logs.at(-1).message, "dropped");
  });

  test("a module's own memory maximum is kept, and named when it is reached", async () => {
    const guest = await load(
      wat(`(module (import "env" "memory" (memory 1 2))
        (func (export "reconcile") (param i32) (drop (memory.grow (i32.const 2))) unreachable))`),
    );
    assert.match((await call(guest)).message, "the limit is 128 KiB; the module declares that maximum itself");
  });

  test("time spent waiting for answers is not the plugin's", async () => {
    const guest = await load(scripted("{}", ["a", "b", "c"]), { timeMs: 300 });
    const asked = [];
    const result = await call(guest, "{}", (query) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
      return String(asked.push(query));
    });
    assert.equal([result.end, asked], ["plan", ["a", "b", "c"]]);
  });

  test("calls of an unloaded guest are stopped", async () => {
    const guest = await load(echo);
    const waiting = call(guest);
    guest.unload();
    assert.equal([(await waiting).end, (await call(guest)).end], ["stopped", "stopped"]);
  });

  test("a clone outlasts its guest, until it is unloaded itself", async () => {
    const guest = await load(echo);
    const clone = guest.clone();
    guest.unload();
    assert.is((await call(clone, "1")).plan, "1");
    clone.unload();
    assert.equal([(await call(clone)).end, (await call(guest.clone())).end], ["stopped", "stopped"]);
  });

  for (const [what, bytes, kind, message, overrides] of BAD_MODULES) {
    test(`${what} fails its own call, and no call of a healthy plugin`, async () => {
      const [bad, healthy] = [await load(bytes, overrides), await load(echo)];
      let result;
      const failing = call(bad).then((settled) => (result = settled));
      for (let round = 0, last = false; !last; round++) {
        last = result !== undefined;
        assert.is((await call(healthy, `${round}`)).plan, `${round}`);
        await new Promise(setImmediate);
      }
      await failing;
      assert.is(result.kind, kind);
      assert.match(result.message, message);
      assert.ok(result.logs.length <= LIMITS.logsPerCall + 1);
      for (const guest of [bad, healthy]) guest.unload();
    });
  }

  test.run();
}
