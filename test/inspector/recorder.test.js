import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { explain } from "#host/inspector/explain.js";
import { listObjects } from "#host/inspector/lists.js";
import { changesBetween, formatChange } from "#host/inspector/recorder/changes.js";
import { Recorder } from "#host/inspector/recorder/recorder.js";
import { changedTo, made, object, read, ref, seeing, trace, write, hookCall } from "./traces.js";

const why = (recorder, name, kind = "ConfigMap") => explain(recorder, { kind, name });
const callsOf = (recorder) => [...recorder.histories()].flatMap(({ calls }) => calls);

test("whatever is recorded, the text that is kept stays within the budget, and all is freed with the plugin", () => {
  const size = fc.constantFrom(0, 600, 5000, 80_000);
  const call = fc.record({
    name: fc.oneof(fc.nat(30), fc.constant(0)),
    query: fc.nat(2),
    reply: size,
    plan: size,
    error: size,
    gone: fc.boolean(),
  });
  const property = fc.property(fc.array(call, { maxLength: 200, size: "max" }), (calls) => {
    const recorder = new Recorder({ maxBytes: 100_000 });
    for (const { name, query, reply, plan, error, gone } of calls) {
      const fields = { reads: [read(query, "r".repeat(reply))], plan: "p".repeat(plan), errors: ["e".repeat(error)] };
      recorder.call(trace(`n${name}`, gone ? { result: "gone" } : fields));
      const held = new Set(callsOf(recorder).flatMap((kept) => [kept, kept.previous ?? kept]));
      const traces = [...held].map((kept) => kept.trace);
      const replies = new Set(traces.flatMap(({ reads }) => reads.map(({ reply }) => reply)));
      const kept = [...replies, ...traces.flatMap(({ plan, request, errors }) => [plan, request, ...errors])].join("");
      assert.ok(kept.length <= recorder.bytes && recorder.bytes <= 100_000);
    }
    recorder.removed("copier");
    assert.equal([recorder.bytes, callsOf(recorder)], [0, []]);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a list that many calls were given counts once", () => {
  const recorder = new Recorder({ maxBytes: 1_000_000 });
  for (let index = 0; index < 100; index++)
    recorder.call(trace(`n${index}`, { reads: [read("all", "x".repeat(200_000))] }));
  assert.is(callsOf(recorder).filter(({ detail }) => detail).length, 100);
});

test("a call whose detail had to go still explains its child", () => {
  const recorder = new Recorder({ maxBytes: 100_000 });
  const causes = [{ type: "read", object: ref("policy"), change: "changed", query: "{}" }];
  recorder.call(trace("first", { ...made("child"), causes }));
  for (const name of ["a", "b", "c"]) recorder.call(trace(name, { plan: "p".repeat(20_000) }));
  const [{ owner, relation, lastWrite }] = why(recorder, "child").written;
  assert.equal([owner.object.name, relation, lastWrite.recorded], ["first", "owns", false]);
  assert.is(lastWrite.causes[0].object.name, "policy");
});

test("calls that wrote nothing do not push out the last write", () => {
  const recorder = new Recorder();
  recorder.call(trace("owner", made("child")));
  for (let count = 0; count < 50; count++) recorder.call(trace("owner", { outcomes: made("child").outcomes }));
  assert.is(callsOf(recorder).length, 12);
  assert.is(why(recorder, "child").written[0].lastWrite.writes[0].action, "create");
});

test("a cause shows what the call saw that the one before did not, and is named once", () => {
  const recorder = new Recorder();
  const query = { apiVersion: "v1", kind: "ConfigMap" };
  const seeing = (size) => [read(query, { items: [object("other"), object("policy", { data: { size } })] })];
  const cause = { type: "read", object: ref("policy"), change: "changed", query: JSON.stringify(query) };
  recorder.call(trace("owner", { reads: seeing("S") }));
  recorder.call(trace("owner", { reads: seeing("L"), causes: [{ ...cause, query: "{}" }, cause] }));
  const { causes } = why(recorder, "owner", "configmaps").reconciled[0].calls[0];
  assert.equal(
    causes.map(({ diff }) => diff.changes.map(formatChange)),
    [['~ .data.size: "S" → "L"']],
  );
  assert.equal(
    why(recorder, "policy").woke.map(({ reader }) => reader.object.name),
    ["owner"],
  );
});

test("a cause stays the same when the call before it is pushed out, and that call is freed with it", () => {
  const recorder = new Recorder();
  recorder.call(trace("owner", { ...seeing(0), ...made("child") }));
  for (let size = 1; size <= 40; size++) {
    recorder.call(trace("owner", { ...changedTo(size), ...(size % 3 === 0 && made("child")) }));
    for (const { id, causes } of why(recorder, "owner").reconciled[0].calls.filter(({ id }) => id > 1)) {
      assert.equal(causes[0].diff.changes.map(formatChange), [`~ .size: ${id - 2} → ${id - 1}`]);
    }
  }
  recorder.removed("copier");
  assert.is(recorder.bytes, 0);
});

test("retries that differ, or write, do not push out the change that broke the object", () => {
  const retries = [(count) => ({ errors: [`broken ${count}`] }), () => ({ errors: ["broken"], ...made("child") })];
  for (const retry of retries) {
    const recorder = new Recorder();
    recorder.call(trace("owner", seeing("S")));
    recorder.call(trace("owner", { ...changedTo("?"), errors: ["broken"] }));
    for (let count = 0; count < 30; count++)
      recorder.call(trace("owner", { ...retry(count), causes: [{ type: "retry" }] }));
    const [{ calls, keyCall }] = why(recorder, "owner").reconciled;
    assert.is(calls.length, 12);
    assert.equal(calls.find(({ id }) => id === keyCall).causes[0].diff.changes.map(formatChange), [
      '~ .size: "S" → "?"',
    ]);
  }
});

test("failing objects come first, and a search finds an owner by its child", () => {
  const recorder = new Recorder();
  recorder.call(trace("a", { result: "gone" }));
  recorder.call(trace("b", made("needle")));
  recorder.call(trace("c", { result: "waiting", message: "loading" }));
  recorder.call(trace("d", { errors: ["broken"], plugin: "copier-2" }));
  const names = (search) =>
    listObjects(recorder, search, 10)
      .rows.map((row) => row.object.name)
      .join("");
  assert.equal(["", "NEEDLE", "is:failing", "plugin:copier", "configmap/c", "none"].map(names), [
    "dcba",
    "b",
    "d",
    "cba",
    "c",
    "",
  ]);
});

test("the charts count each call in its own moment, and forget it after two minutes", () => {
  const clock = new ManualClock();
  const recorder = new Recorder({ clock });
  recorder.call(trace("a", { errors: ["broken"] }));
  clock.advance(2000);
  for (const name of ["a", "b"]) recorder.call(trace(name));
  const lastTwo = recorder.buckets("copier").slice(-2);
  assert.equal(
    lastTwo.map(({ calls, failures, totalMs }) => [calls, failures, totalMs]),
    [
      [1, 1, 3],
      [2, 0, 6],
    ],
  );
  clock.advance(120_000);
  assert.ok(recorder.buckets("copier").every(({ calls }) => calls === 0));
});

test("a change inside a long text is shown without the rest of it", () => {
  const [before, after] = ["old", "new"].map((word) => ({ "a/b": `${"<".repeat(900)}${word}${">".repeat(900)}` }));
  assert.equal(changesBetween(before, after).map(formatChange), [
    `~ ['a/b']: "…<<<<<<<<<<<<old>>>>>>>>>>>>…" → "…<<<<<<<<<<<<new>>>>>>>>>>>>…"`,
  ]);
});

test("a change at the end of a long list or text is not cut off", () => {
  const flags = Array.from({ length: 100 }, (_, at) => `--flag-${at}`);
  const shown = (before, after) => changesBetween({ a: before }, { a: after }).map(formatChange).join();
  assert.is(shown([...flags, "-v=1"], [...flags, "-v=9", "-x"]), `~ .a: […,"-v=1"] → […,"-v=9","-x"]`);
  assert.is(shown([...flags, "-x", ...flags], [...flags, ...flags]), `~ .a: […,"-x",…] → […,…]`);
  assert.match(shown(`A ${flags} B`, `C ${flags} D`), /"A .*….* B" → "C .*….* D"/);
});

test("a flood of allowed writes pushes out neither a denial nor a reconcile, and stays within its budget", () => {
  const recorder = new Recorder({ maxBytes: 400_000 });
  recorder.call(trace("app"));
  recorder.hook(hookCall("bad", { output: { deny: "no" } }));
  for (let index = 0; index < 1_000; index++) recorder.hook(hookCall(`fine-${index}`));
  assert.equal([explain(recorder, ref("bad")).hooks[0].message, recorder.find(1).trace.object.name], ["no", "app"]);
  assert.equal(recorder.hooks.totals("copier", "check"), { denied: 1, allowed: 1_000 });
  for (let index = 0; index < 9; index++) recorder.hook(hookCall("big", { self: { data: "x".repeat(30_000) } }));
  assert.ok(recorder.hooks.bytes <= 100_000);
  assert.is(explain(recorder, ref("bad")).hooks.length, 1);
  recorder.removed("copier");
  assert.is(recorder.hooks.bytes, 0);
});

test("a held upgrade's values are bounded, its writes are all named, and both go when its hold ends", async () => {
  const { upgrades } = new Recorder({ maxBytes: 40_000 });
  const traces = Array.from({ length: 500 }, (_, at) =>
    trace(`a${at}`, { writes: [write("update", `a${at}`, {}, { at })] }),
  );
  await upgrades.add("copier", traces, "next");
  const writes = upgrades.writesOf("copier", "next");
  assert.equal([writes.length, writes[0].diff.changes.length, writes[100].diff], [500, 1, undefined]);
  assert.equal([upgrades.writesOf("copier", undefined), upgrades.writesOf("copier", "next")], [undefined, undefined]);
});

test.run();
