// The host has its own paths, patches and selectors, written apart from the SDK's. The two must agree.
import assert from "node:assert/strict";
import fc from "fast-check";
import { test } from "uvu";
import { applyJsonPatch, applyMergePatch } from "#host/kube/patches.js";
import { parsePath, valuesAt } from "#host/kube/paths.js";
import { matchesLabels, parseLabelSelector } from "#host/kube/selectors.js";
import { compute, forAll, smallJson, textOf } from "./probe.js";

function attempt(action) {
  try {
    return { value: action() };
  } catch {
    return undefined;
  }
}

const STEPS = [
  ".a",
  ".b",
  ".é",
  "['a.b/c']",
  '["\\""]',
  ".a\\.b/c",
  "['']",
  "[*]",
  '[?(@.a=="x")]',
  "[?( @.b == 1 )]",
  "[?(@['c']==true)]",
];

test("paths find what the host's find", () =>
  forAll(smallJson, textOf(STEPS, 3).filter(Boolean), async (document, path) => {
    assert.deepEqual(await compute("all", document, path), { value: valuesAt(document, parsePath(path)) });
  }));

test("a malformed path is an error, not an abort", async () => {
  for (const path of ["", "a", ".", ".a.", ".a[", "['a", "[-1]", "[?(@.a)]", "[?(@.a==)]", ".a b", ".a\\"]) {
    assert.match((await compute("all", {}, path)).error, /is not a path/, path);
  }
  await forAll(smallJson, textOf([...".[]()?@='\"\\*a0 "], 10), async (document, path) => {
    const { value, error } = await compute("all", document, path);
    assert.notEqual(Array.isArray(value), typeof error === "string");
  });
});

test("`at` gives the first match that exists", async () => {
  const document = { items: [{ type: "A" }, { type: "B", n: 1 }, { type: "B", n: 2 }] };
  assert.equal(await compute("at", document, ".items[*].n"), 1);
  assert.equal(await compute("at", document, ".items[2].n"), 2);
  assert.equal(await compute("at", document, '.items[?(@.type=="A")].n'), undefined);
});

test("`setAt` sets every match, makes objects on the way, and removes for a missing value", async () => {
  const document = { items: [{ type: "A" }, { type: "B" }, { type: "B" }] };
  const marked = { type: "B", x: { y: 1 } };
  assert.deepEqual(await compute("setAt", document, ['.items[?(@.type=="B")].x.y', 1]), {
    items: [{ type: "A" }, marked, marked],
  });
  assert.deepEqual(await compute("setAt", document, ['.items[?(@.type=="B")]']), { items: [{ type: "A" }] });
  assert.deepEqual(await compute("setAt", { m: { a: 1, b: 2 } }, [".m[*]", 0]), { m: { a: 0, b: 0 } });
  assert.deepEqual(await compute("setAt", {}, [".no.such"]), {});
});

function pointersIn(value, prefix = "") {
  if (typeof value !== "object" || value === null) return [prefix];
  const inner = Object.keys(value).flatMap((name) =>
    pointersIn(value[name], `${prefix}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`),
  );
  return [prefix, ...inner];
}

const patchCase = smallJson.chain((document) => {
  const ending = fc.constantFrom("", "", "", "", "/a", "/-", "/0", "/1", "/01", "/~2");
  const pointer = fc.tuple(fc.constantFrom(...pointersIn(document)), ending).map((parts) => parts.join(""));
  const op = fc.constantFrom("add", "remove", "replace", "move", "copy", "test");
  const operation = fc.record({ op, path: pointer, from: pointer, value: smallJson }, { noNullPrototype: true });
  return fc.tuple(fc.constant(document), fc.array(operation, { minLength: 1, maxLength: 2 }));
});

test("JSON patches give what the host's give, fail when they fail, and leave the original alone", () =>
  forAll(patchCase, async ([document, operations]) => {
    const { original, value, error } = await compute("jsonPatch", document, operations);
    const expected = attempt(() => applyJsonPatch(document, operations));
    assert.deepEqual(original, document);
    assert.deepEqual(value, expected?.value);
    if (!expected) assert.match(error, /^operation \d \(/);
  }));

test("any value at all as a JSON patch is answered without an abort", () =>
  forAll(smallJson, smallJson, async (document, patch) => {
    const { error } = await compute("jsonPatch", document, patch);
    assert.equal(error === undefined, Array.isArray(patch) && patch.length === 0);
  }));

test("negative indices count from the end, and only when asked for", async () => {
  const patched = (op, path) => compute("negativePatch", [1, 2, 3], [{ op, path, value: 9 }]);
  assert.deepEqual(await patched("add", "/-1"), { value: [1, 2, 3, 9] });
  assert.deepEqual(await patched("replace", "/-3"), { value: [9, 2, 3] });
  assert.deepEqual(await patched("remove", "/-1"), { value: [1, 2] });
  assert.match((await patched("remove", "/-4")).error, /does not exist/);
  assert.match((await compute("jsonPatch", [1], [{ op: "remove", path: "/-1" }])).error, /does not exist/);
});

test("merge patches give what the host's give", () =>
  forAll(smallJson, smallJson, async (document, patch) => {
    assert.deepEqual(await compute("mergePatch", document, patch), applyMergePatch(document, patch));
  }));

test("setting at an index makes the next item, and never silently nothing", async () => {
  const setAt = (document, path) => compute("setAt", document, [path, "x"]);
  assert.deepEqual(await setAt({}, ".a[0].b[0]"), { a: [{ b: ["x"] }] });
  assert.deepEqual(await setAt({ a: [{ b: 1 }] }, ".a[0].c"), { a: [{ b: 1, c: "x" }] });
  assert.deepEqual(await setAt({ a: [1] }, ".a[1]"), { a: [1, "x"] });
  await assert.rejects(setAt({ a: [1] }, ".a[2].b"), /past the end/);
  await assert.rejects(setAt({ a: { b: 1 } }, ".a[0]"), /array/);
  assert.deepEqual(await compute("setAt", {}, [".a[0].b"]), {});
});

const labels = fc.dictionary(fc.constantFrom("a", "b", "x.io/c"), fc.constantFrom("", "1", "b"));

async function selectsAsHostDoes(selector, labelled) {
  const expected = attempt(() => matchesLabels(parseLabelSelector(selector), labelled));
  const { value, error } = await compute("selector", selector, labelled);
  assert.equal(value, expected?.value);
  if (!expected) assert.match(error, /^invalid label selector/);
}

test("selectors as text match what the host's match, and are invalid when those are", () => {
  const clause = fc
    .tuple(
      fc.constantFrom("a", " b", "x.io/c", "!a", "-a", ""),
      fc.constantFrom("", "=1", " == b", "!=1", "=", " in (1, b)", " notin(b)", " in (1", " is 1", "=é"),
    )
    .map((parts) => parts.join(""));
  return forAll(fc.array(clause, { maxLength: 2 }).map(String), labels, selectsAsHostDoes);
});

test("selectors compare integers as the host's do", async () => {
  const numbers = ["", "b", "1", "2", "010", "1.5", "9223372036854775807", "9223372036854775808"];
  for (const clause of numbers.flatMap((bound) => [`a>${bound}`, `a < ${bound}`])) {
    for (const a of [...numbers, undefined]) await selectsAsHostDoes(clause, a === undefined ? {} : { a });
  }
  assert.match(
    (await compute("selector", { matchExpressions: [{ key: "a", operator: ">" }] }, {})).error,
    /not one of/,
  );
});

test("selectors as objects match what the host's match, and are invalid when those are", () => {
  const expression = fc.record({
    key: fc.constantFrom("a", "b", "a b"),
    operator: fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist", "Near"),
    values: fc.subarray(["1", "b"]),
  });
  const selector = fc.record(
    { matchLabels: labels, matchExpressions: fc.array(expression, { maxLength: 2 }) },
    { requiredKeys: [] },
  );
  return forAll(selector, labels, selectsAsHostDoes);
});

test("an unset selector matches nothing, and a misspelt one is invalid", async () => {
  assert.deepEqual(await compute("selector", undefined, {}), { value: false });
  assert.match((await compute("selector", { matchLabel: { a: "1" } }, {})).error, /only keys are/);
});

test.run();
