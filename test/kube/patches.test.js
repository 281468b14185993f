import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import { jsonEqual } from "#host/base/json.js";
import { applyJsonPatch, applyMergePatch, diffAsJsonPatch, diffAsMergePatch } from "#host/kube/patches.js";
import { documents, forAll, soup } from "./generators.js";

test("a JSON patch made from two documents takes the first to the second", () => {
  forAll(documents(), documents(), (before, after) =>
    jsonEqual(applyJsonPatch(before, diffAsJsonPatch(before, after)), after),
  );
});

test("a merge patch does the same, where the second holds no null", () => {
  forAll(documents(), documents({ nulls: false }), (before, after) =>
    jsonEqual(applyMergePatch(before, diffAsMergePatch(before, after)), after),
  );
});

test("a patch holds only the difference", () => {
  const [before, after] = [
    { same: [1], spec: { same: 1, gone: 1, "a/b": 1 } },
    { same: [1], spec: { same: 1, "a/b": 2 } },
  ];
  assert.equal(diffAsMergePatch(before, after), { spec: { gone: null, "a/b": 2 } });
  assert.equal(diffAsJsonPatch(before, after), [
    { op: "remove", path: "/spec/gone" },
    { op: "replace", path: "/spec/a~1b", value: 2 },
  ]);
});

test("a merge patch removes on null, merges maps and replaces lists", () => {
  assert.equal(applyMergePatch({ a: 1, b: { c: 1 }, d: [1, 2] }, { a: null, b: { e: { f: null } }, d: [null] }), {
    b: { c: 1, e: {} },
    d: [null],
  });
});

test("each JSON patch operation does its own job", () => {
  const operations = [
    { op: "test", path: "/list", value: [1, 3] },
    { op: "add", path: "/list/1", value: 2 },
    { op: "add", path: "/list/-", value: 4 },
    { op: "move", from: "/list/0", path: "/first" },
    { op: "copy", from: "/list", path: "/again" },
    { op: "remove", path: "/again/2" },
    { op: "test", path: "/missing", value: null },
  ];
  assert.equal(applyJsonPatch({ list: [1, 3] }, operations), { list: [2, 3, 4], first: 1, again: [2, 3] });
});

test("an operation that fails is named by its number", () => {
  const second = (operation) => () => applyJsonPatch({ a: [1] }, [{ op: "test", path: "/a/0", value: 1 }, operation]);
  assert.throws(second({ op: "test", path: "/a", value: [] }), /operation 2: the test of "\/a" failed/);
  assert.throws(second({ op: "add", path: "/a/2", value: 1 }), /no place in a list of 1/);
  assert.throws(second({ op: "remove", path: "/toString" }), /there is no "toString"/);
  assert.throws(second({ op: "move", from: "/a", path: "/a/0" }), /into itself/);
});

test("a patch that doubles the document again and again is stopped", () => {
  const doubling = Array.from({ length: 60 }, (_, i) => ({ op: "copy", from: "", path: `/${i}` }));
  assert.throws(() => applyJsonPatch({}, doubling), /copies too much/);
});

test("no patch reaches a prototype or fails with anything but an InputError", () => {
  const pointer = soup("/a", "/0", "/-", "/__proto__", "/constructor", "/prototype", "/polluted", "~");
  const op = fc.constantFrom("add", "remove", "replace", "move", "copy", "test", "other");
  const operation = fc.record({ op, path: pointer, from: pointer, value: documents() }, { requiredKeys: ["op"] });
  forAll(documents(), fc.array(operation, { maxLength: 3 }), documents(), (document, operations, merge) => {
    assert.is(Object.getPrototypeOf(applyMergePatch(document, merge)), Object.prototype);
    try {
      applyJsonPatch(document, operations);
    } catch (error) {
      assert.instance(error, InputError);
    }
    assert.equal(Object.keys(Object.prototype), []);
  });
});

test.run();
