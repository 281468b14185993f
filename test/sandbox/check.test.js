import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import { checkModule } from "#host/sandbox/check.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { LIMITS } from "#host/sandbox/limits.js";
import { readCustomSection, withCustomSection } from "#host/sandbox/sections.js";
import { plugin, wat } from "../support/wat.js";
import { call, echo, joiner, limits } from "./modules.js";

const sandbox = createInlineSandbox();
const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const module = (declarations) => wat(`(module ${declarations} (func $f (export "reconcile") (param i32)))`);
const locals = (count) => `(local ${"i32 ".repeat(count)})`;
const manyBranches = (count) => locals(4000) + "(block)".repeat(count);

/** An entry of nested loops, in bytes: the text compiler cannot nest this deep. */
function nested(localCount, depth) {
  const twoBytes = (number) => [0x80 | (number & 0x7f), number >> 7];
  const sized = (bytes) => [...twoBytes(bytes.length), ...bytes];
  const loops = [...Array(depth).fill([0x03, 0x40]).flat(), ...Array(depth + 1).fill(0x0b)];
  const code = [1, ...sized([1, ...twoBytes(localCount), 0x7f, ...loops])];
  const entry = [1, ...sized([...Buffer.from("reconcile")]), 0, 0];
  return Uint8Array.of(...HEADER, 1, 5, 1, 0x60, 1, 0x7f, 0, 3, 2, 1, 0, 7, ...sized(entry), 10, ...sized(code));
}

const REFUSED = [
  ["an empty file", new Uint8Array(), /not a WebAssembly module/],
  ["a text file", Buffer.from("apiVersion: v1\n"), /not a WebAssembly module/],
  ["a component", Uint8Array.of(0, 0x61, 0x73, 0x6d, 0x0d, 0, 1, 0), /components are not supported/],
  ["a file that is cut short", echo.subarray(0, 40), /cut short/],
  ["a huge file", withCustomSection(echo, "x", new Uint8Array(LIMITS.moduleBytes)), /the limit is 16 MiB/],
  ["a flood of sections", Uint8Array.from([...echo, ...Array(200).fill([0, 1, 0]).flat()]), /too many sections/],
  ["code that does not validate", plugin("i32.add"), /not valid/],
  ["no entry", wat("(module)"), /does not export the function reconcile/],
  ["an entry of another type", wat('(module (func (export "reconcile")))'), /function of one i32/],
  ["its own memory", module("(memory 1)"), /defines its own memory/],
  ["its own memory beside the host's", plugin("", "(memory 1)"), /defines its own memory/],
  ["a shared memory", module('(import "env" "memory" (memory 1 1 shared))'), /shared/],
  ["a memory past the limit", module('(import "env" "memory" (memory 100))'), /needs 6.3 MiB.*spec\.limits\.memory/],
  ["a huge table", module("(table 9000000 9000000 funcref)"), /too many table entries/],
  ["a table that may grow huge", module("(table 1 9000000 funcref)"), /too many table entries/],
  ["a table with no maximum", module("(table 1 funcref)"), /no maximum/],
  ["two tables", module("(table 1 1 funcref) (table 1 1 funcref)"), /too many tables/],
  ["an imported table", module('(import "env" "table" (table 1 1 funcref))'), /imports env\.table/],
  ["a huge element segment", module(`(elem func ${"$f ".repeat(3 * LIMITS.tableEntries)})`), /too many table elements/],
  ["a flood of globals", module("(global i32 (i32.const 0))".repeat(10_001)), /too many globals/],
  ["an exception tag", module("(tag (param i32))"), /exception tags/],
  ["a garbage-collected type", Uint8Array.of(...HEADER, 1, 3, 1, 0x5f, 0), /garbage-collected/],
  [
    "a type that claims four billion values",
    Uint8Array.of(...HEADER, 1, 7, 1, 0x60, 255, 255, 255, 255, 15),
    /damaged/,
  ],
  ["a huge signature", module(`(type (func (param ${"i32 ".repeat(101)})))`), /values in one function type/],
  ["a flood of locals", plugin(locals(5001)), /too many locals in function 5/],
  ["deep nesting", nested(1, 1001), /too many nested blocks/],
  ["a compile bomb within each single limit", nested(4999, 999), /locals times branches in function/],
  ["many small compile bombs", module(`(func ${manyBranches(900)})`.repeat(15)), /locals times branches: /],
  [
    "a run of fills that cannot be interrupted",
    plugin("(memory.fill (i32.const 0) (i32.const 0) (i32.const 9))".repeat(1001)),
    /bulk memory/,
  ],
  ["a source of randomness", module('(import "env" "seed" (func (result f64)))'), /imports env\.seed.*Math\.random/],
  ["a clock", module('(import "Date" "now" (func (result f64)))'), /imports Date\.now.*no clock/],
  ["the loader's Math", module('(import "Math" "random" (func (result f64)))'), /imports Math\.random/],
  ["the loader's trace", module('(import "env" "trace" (func))'), /imports env\.trace/],
  ["WASI", module('(import "wasi_snapshot_preview1" "fd_write" (func))'), /fd_write.*no WASI/],
  ["an import from the prototype", module('(import "host" "constructor" (func))'), /imports host\.constructor/],
  ["an import that forges a log line", module('(import "a\\0a" "b" (func))'), /imports a\\n\.b/],
  ["an import of another type", module('(import "host" "input" (func (param i64)))'), /host\.input as \(i32\) -> \(\)/],
  ["one import twice", module('(import "host" "input" (func (param i32)))'.repeat(2)), /twice/],
  ...["__proto__", "constructor#polluted", "a.b", "get:x", "toString"].map((name) => [
    `an export named ${name}`,
    module(`(export "${name}" (func $f))`),
    /needs a plain name/,
  ]),
];

for (const [what, bytes, message] of REFUSED) {
  test(`${what} is refused at load, with the reason`, async () => {
    const error = await sandbox.load(bytes, limits).catch((thrown) => thrown);
    assert.instance(error, InputError);
    assert.match(error.message, message);
  });
}

test("a module at the limits loads and runs", async () => {
  const body = "(call $output (i32.const 0) (i32.const 0))";
  assert.match((await call(await sandbox.load(nested(3900, LIMITS.nesting), limits))).message, "without calling");
  const declarations = `(table 1 ${LIMITS.tableEntries} funcref) (elem (i32.const 0) $reconcile) (export "memory" (memory 0))`;
  assert.is((await call(await sandbox.load(plugin(body, declarations), limits))).end, "plan");
});

test("a damaged module is refused with an InputError, or is one that V8 too sees as harmless", () => {
  const rich = plugin(
    "(block (block (br_table 0 1 (local.get 0)))) (drop (memory.grow (i32.const 1)))",
    "(table 2 2 funcref) (elem (i32.const 0) $reconcile) (global (mut i64) (i64.const 7))",
  );
  const allowed = /^(env\.(memory|abort)|host\.(input|read|output|log))$/;
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(fc.oneof(fc.nat(255), fc.constant(255)), { maxLength: 5 }));
  const overwrite = fc.tuple(fc.nat(), fc.constant(1), fc.tuple(fc.nat(255)));
  const edits = fc.array(fc.oneof(edit, overwrite), { minLength: 1, maxLength: 3 });
  let accepted = 0;
  const property = fc.property(fc.constantFrom(rich, joiner), edits, (original, changes) => {
    const list = [...original];
    for (const [at, removed, added] of changes) list.splice(at % list.length, removed, ...added);
    const bytes = Uint8Array.from(list);
    try {
      checkModule(bytes);
    } catch (error) {
      return assert.instance(error, InputError);
    }
    if (!WebAssembly.validate(bytes)) return;
    accepted++;
    const compiled = new WebAssembly.Module(bytes);
    for (const { module, name } of WebAssembly.Module.imports(compiled)) assert.match(`${module}.${name}`, allowed);
    for (const { name } of WebAssembly.Module.exports(compiled)) assert.match(name, /^[\w$]+$/);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 5000) });
  assert.ok(accepted > 0);
});

test("a custom section is replaced, and reads back as written", () => {
  const property = fc.property(fc.uint8Array({ maxLength: 20_000, size: "max" }), (content) => {
    const bytes = withCustomSection(withCustomSection(echo, "é", Uint8Array.of(1)), "é", content);
    assert.ok(Buffer.from(content).equals(readCustomSection(bytes, "é")));
    assert.ok(Buffer.from(echo).equals(bytes.subarray(0, echo.length)));
    assert.ok(WebAssembly.validate(bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
  assert.is(readCustomSection(echo, "é"), undefined);
});

test("two sections of one name are refused", () => {
  const once = withCustomSection(echo, "twin", Uint8Array.of(1));
  assert.throws(() => readCustomSection(Buffer.concat([once, once.subarray(echo.length)]), "twin"), /more than one/);
});

test.run();
