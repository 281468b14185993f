// Reactors in WebAssembly text stand for any toolchain's.
import assert from "node:assert/strict";
import { test } from "uvu";
import { readModule } from "#host/author/pack/module.js";
import { packReactor } from "#host/author/pack/pack.js";
import { checkModule } from "#host/sandbox/check.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { LIMITS } from "#host/sandbox/limits.js";
import { compileProgram } from "#host/sandbox/program.js";
import { splitOffData, withCustomSection } from "#host/sandbox/sections.js";
import { call, limits } from "../sandbox/modules.js";
import { data, plugin, wat } from "../support/wat.js";

const wasi = (name, type) => `(import "wasi_snapshot_preview1" "${name}" (func $${name} ${type}))`;
const words = (count) => `(param ${"i32 ".repeat(count)}) (result i32)`;

/** `body` leaves an i32, which becomes the plan as one character. */
const reactor = (body, declarations = "", imports = "") =>
  wat(`(module ${imports}
    ${wasi("fd_write", words(4))} ${wasi("random_get", words(2))} ${wasi("path_unlink_file", words(3))}
    ${wasi("clock_time_get", "(param i32 i64 i32) (result i32)")} ${wasi("proc_exit", "(param i32)")}
    (import "host" "output" (func $output (param i32 i32)))
    (import "host" "read" (func $read ${words(2)}))
    (import "pack" "set_time" (func $setTime (param i64)))
    (memory 1) ${declarations}
    (func (export "reconcile") (param i32)
      (i32.store8 (i32.const 2000) (block (result i32) ${body}))
      (call $output (i32.const 2000) (i32.const 1))))`);

const pack = async (bytes) => (await packReactor(readModule(bytes))).bytes;
const load = async (bytes) => createInlineSandbox().load(await pack(bytes), limits);
const run = async (bytes, read) => call(await load(bytes), "{}", read);
const codeOf = async (bytes) => (await run(bytes)).plan?.charCodeAt(0);

test("every call begins where the start function and _initialize left memory and globals", async () => {
  const guest = await load(
    reactor(
      `(call $add) (i32.add (i32.load (i32.const 70000)) (i32.wrap_i64 (i64.shr_s (global.get $wide) (i64.const 40))))`,
      `(global $wide (mut i64) (i64.const -0x50000000000))
       (table 2 funcref) (elem (i32.const 1) $more)
       (func $more (i32.store (i32.const 70000) (i32.add (i32.load (i32.const 70000)) (i32.const 20)))
         (global.set $wide (i64.add (global.get $wide) (i64.const 0x10000000000))))
       (func $add (call_indirect (i32.const 1)))
       (func $start (drop (memory.grow (i32.const 1))) (call $add)) (start $start)
       (func (export "_initialize") (call $add))`,
    ),
  );
  for (let round = 0; round < 3; round++) assert.equal((await call(guest)).plan.charCodeAt(0), 3 * 20 - 5 + 3);
});

test("memory grows as if there were no spare pages, and a refusal ends the call", async () => {
  const grow = (pages) => `(memory.grow (i32.const ${pages}))`;
  assert.equal(await codeOf(reactor(`(drop ${grow(2)}) ${grow(20)}`)), 3);
  const touchLast = `(drop ${grow(2)}) (drop ${grow(20)}) (i32.store (i32.const ${23 * 65536 - 4}) (i32.const 1))`;
  assert.equal(await codeOf(reactor(`${touchLast} (memory.size)`)), 23);
  assert.match((await run(reactor(grow(1000)))).message, /^out of memory: the limit is 4 MiB; raise/);
});

test("output becomes log lines, however it is cut up, and an exit fails the call", async () => {
  const write = (file, at, length) =>
    `(i32.store (i32.const 1100) (i32.const ${at})) (i32.store (i32.const 1104) (i32.const ${length}))
     (drop (call $fd_write (i32.const ${file}) (i32.const 1100) (i32.const 1) (i32.const 1108)))`;
  const body = `${write(1, 3000, 2)} ${write(1, 3002, 2)} ${write(2, 3004, 800)} (call $proc_exit (i32.const 2)) (i32.const 0)`;
  const { logs, message } = await run(reactor(body, data(3000, `one\n${"x".repeat(800)}`)));
  assert.deepEqual(
    logs.map(({ level, message }) => [level, message]),
    [[1, "one"], [2, "x".repeat(704)], [2, "x".repeat(96)]], // prettier-ignore
  );
  assert.equal(message, "the program exited: its log says why");
});

test("the clock gives the time that was set, and never a made-up one", async () => {
  const read = `(drop (call $clock_time_get (i32.const 0) (i64.const 0) (i32.const 1104)))
    (i32.wrap_i64 (i64.div_u (i64.load (i32.const 1104)) (i64.const 1000000)))`;
  assert.equal(await codeOf(reactor(`(call $setTime (i64.const 77)) ${read}`)), 77);
  assert.match((await run(reactor(read))).message, /before a call of pack\.set_time/);
});

test("random bytes come from the host, with every digit of base64 read rightly", async () => {
  const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const guest = await load(
    reactor(`(drop (call $random_get (i32.const 1100) (i32.const 17))) (i32.load8_u (i32.const 1116))`),
  );
  for (const [value, digit] of [...digits].entries()) {
    const replies = ["A".repeat(32), `B${digit}`.padEnd(32, "A")];
    const { plan } = await call(guest, "{}", () => JSON.stringify({ base64: replies.shift() }));
    assert.equal(plan.charCodeAt(0), 64 + value);
  }
});

test("any other function of WASI says that it is not supported", async () =>
  assert.equal(await codeOf(reactor("(call $path_unlink_file (i32.const 3) (i32.const 0) (i32.const 0))")), 52));

const ZERO = "(i32.const 0)";
const starting = (body) => reactor(ZERO, `(func (export "_initialize") ${body})`);
const REFUSED = {
  "a foreign import": [
    reactor(ZERO, "", '(import "env" "emscripten_get_now" (func))'),
    /imports env\.emscripten_get_now/,
  ],
  "an imported global": [reactor(ZERO, "", '(import "env" "base" (global i32))'), /uses the import env\.base/],
  "a wrong signature": [reactor(ZERO, "", wasi("sched_yield", "")), /sched_yield has the wrong parameters/],
  "a command": [reactor(ZERO, '(func (export "_start"))'), /WASI command/],
  "no entry": [wat("(module (memory 1))"), /does not export the function reconcile/],
  "a table that changes": [reactor("(table.grow (ref.null func) (i32.const 1))", "(table 1 funcref)"), /table\.grow/],
  "a passive segment": [reactor(ZERO, '(data "x")'), /passive segments/],
  "a float in a global": [reactor(ZERO, "(global (mut f32) (f32.const 1))"), /f32\.const/],
  exceptions: [reactor(ZERO, "(tag)"), /exception tags/],
  threads: [wat("(module (memory 1 1 shared))"), /shared memory/],
  "data at address 0": [reactor(ZERO, data(0, "x")), /first 1024 bytes/],
  "a table past the limit": [reactor(ZERO, "(table 9000000 funcref)"), /too many table entries/],
  "a start-up that traps": [starting("unreachable"), /start-up failed: unreachable/],
  "a start-up that reads": [starting(`(drop (call $read ${ZERO} (i32.const 2)))`), /sent a query/],
  "a secret made at start-up": [starting("(drop (call $random_get (i32.const 1100) (i32.const 33)))"), /random bytes/],
  "a file that is cut short": [reactor(ZERO).subarray(0, 60), /not valid/],
};

for (const [name, [bytes, message]] of Object.entries(REFUSED)) {
  test(`a reactor is refused for ${name}`, () => assert.rejects(pack(bytes), { name: "InputError", message }));
}

test("modules that differ only in their data and manifest have the same code, and each runs on its own data", async () => {
  const modules = ["a", "b"].map((letter) => {
    const bytes = plugin("(call $output (i32.const 65000) (i32.const 1))", data(0, letter.repeat(65_536)));
    return withCustomSection(bytes, "reconcilium.manifest", Buffer.from(letter));
  });
  assert.deepEqual(...modules.map((bytes) => splitOffData(bytes, ["name"]).code));
  assert.ok((await compileProgram(modules[0], limits)).executable.data);
  const guests = await Promise.all(modules.map((bytes) => createInlineSandbox().load(bytes, limits)));
  for (const [index, letter] of [..."abab"].entries()) assert.equal((await call(guests[index % 2])).plan, letter);
});

test("a module that has passed the checks vouches for no other code, and for no other size", () => {
  const sound = plugin("", "(table 1 1 funcref)");
  checkModule(sound);
  assert.throws(() => checkModule(plugin("", "(table 1 funcref)")), /no maximum/);
  assert.throws(() => checkModule(withCustomSection(sound, "x", new Uint8Array(LIMITS.moduleBytes))), /the limit is/);
});

test.run();
