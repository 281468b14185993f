import { test } from "uvu";
import * as assert from "uvu/assert";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { withCustomSection } from "#host/sandbox/sections.js";
import { plugin } from "../support/wat.js";
import { call, limits } from "./modules.js";

const sandbox = createInlineSandbox();

/** A string as AssemblyScript lays it out. */
function managed(offset, text) {
  const bytes = Buffer.concat([Buffer.of(text.length * 2, 0, 0, 0), Buffer.from(text, "utf16le")]);
  return `(data (i32.const ${offset - 4}) "${bytes.toString("hex").replace(/../g, "\\$&")}")`;
}

function vlq(number) {
  const digit = (value) => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[value];
  const rest = (value) => (value < 32 ? digit(value) : digit(32 + (value % 32)) + rest(value >> 5));
  return rest(number * 2);
}

function abortingIn(file) {
  const abort = "(call $abort (i32.const 4) (i32.const 104) (i32.const 12) (i32.const 5))";
  const declarations = `${managed(4, "Index out of range")} ${managed(104, file)}
    (func $~lib/array/get ${abort})
    (func $index/pick nop nop nop (call $~lib/array/get))`;
  return plugin("(call $index/pick)", declarations);
}

/** Maps everything from `pick` on to index.ts:7:3, and what comes before to the library. */
function withMap(bytes, text) {
  const pick = Buffer.from(bytes).indexOf(Buffer.of(1, 1, 1, 0x10));
  const map = {
    version: 3,
    sources: ["~lib/array.ts", "index.ts"],
    mappings: `AAAA,${[pick, 1, 6, 2].map(vlq).join("")}`,
  };
  return withCustomSection(bytes, "reconcilium.sourcemap", Buffer.from(text ?? JSON.stringify(map)));
}

const messageOf = async (bytes) => (await call(await sandbox.load(bytes, limits))).message;

test("an abort in a library names the author's function and line", async () => {
  assert.is(await messageOf(withMap(abortingIn("~lib/array.ts"))), "Index out of range in pick at index.ts:7:3");
});

test("an abort in the author's code keeps its own line, also where the function was inlined", async () => {
  assert.is(await messageOf(withMap(abortingIn("rules.ts"))), "Index out of range at rules.ts:12:5");
});

test("without a usable source map, an abort still names the author's function", async () => {
  const bytes = abortingIn("~lib/array.ts");
  for (const module of [bytes, ...["{", "null", '{"sources":[1],"mappings":7}'].map((map) => withMap(bytes, map))]) {
    assert.is(await messageOf(module), "Index out of range in pick at ~lib/array.ts:12:5");
  }
});

test("where no memory can be had, the call fails and says what to look for", async () => {
  const guest = await sandbox.load(plugin(""), { ...limits, memoryBytes: 3 * limits.memoryBytes });
  const { Memory } = WebAssembly;
  WebAssembly.Memory = function () {
    throw new RangeError("could not allocate memory");
  };
  const result = await call(guest).finally(() => (WebAssembly.Memory = Memory));
  assert.match(result.message, /could not allocate memory.*ulimit -v/);
});

test.run();
