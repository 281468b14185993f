import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { AS_KUBECTL_READS } from "../../support/yaml-cases.js";
import { library, RUNS } from "./call.js";

const yaml = await library("yaml");
const parse = (text) => yaml("parse", { text });

test("scalars mean what they mean to Kubernetes", () => {
  const text = `[yes, "yes", Off, ~, 010, 0o10, 0x1F, -0b11, 1_000, 1.50, 1e3, 09, 1:20, 2001-12-14, 1.2.3, ., e3,
    18446744073709551615, !!str 1, !!int "1", !Ref 1, !!binary aGk=]`;
  const numbers = [8, 8, 31, -3, 1000, 1.5, 1000, 9];
  const strings = ["1:20", "2001-12-14", "1.2.3", ".", "e3"];
  assert.equal(parse(text).value, [
    true,
    "yes",
    false,
    null,
    ...numbers,
    ...strings,
    2n ** 64n - 1n,
    "1",
    1,
    "1",
    "hi",
  ]);
  assert.equal(parse("# nothing"), { value: null });
  assert.equal(parse("on: [a: 1]\n2:\n? b\n---\n"), { value: { true: [{ a: 1 }], 2: null, b: null } });
});

test("a block scalar ends in a line break only if the text has one there", () => {
  const cases = { "|\n  a": "a", ">\n  a\n  b": "a b", "|\n  a\n": "a\n", "|\n  a\n  ": "a\n", "|\n  a\n# b": "a\n" };
  for (const [block, key] of Object.entries(cases)) assert.equal(parse(`key: ${block}`), { value: { key } }, block);
});

test("aliases and merge keys are expanded", () => {
  const { value } = parse("a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {z: 3, <<: [*a, *b]}\nd: &a 4\ne: *a");
  assert.equal([value.c, value.e], [{ x: 1, z: 1, w: 2 }, 4]);
});

for (const [text, value] of AS_KUBECTL_READS) {
  test(`${JSON.stringify(text)} is read as kubectl reads it`, () => assert.equal(parse(text), { value }));
}

test("alias bombs and cycles are refused", () => {
  const bomb = (first, line) => [
    `a0: &a0 ${first}`,
    ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} ${line(`*a${n},`.repeat(9))}`),
  ];
  assert.match(parse(bomb("lol", (aliases) => `[${aliases}]`).join("\n")).error, "result is too large");
  assert.match(parse(bomb("{k: v}", (aliases) => `{<<: [${aliases}]}`).join("\n")).error, "result is too large");
  for (const cycle of ["&a [*a]", "&a {<<: *a}"]) assert.match(parse(cycle).error, "nested too deeply");
});

test("an error gives the place, and does not quote the text", () => {
  const cases = {
    "hunter2: 1\nhunter2: 2": "line 2, column 1: duplicate key",
    "a: *hunter2": "line 1, column 4: the alias has no anchor",
    'a: "\\qhunter2"': "line 1, column 5: bad dq escape",
    "a: |hunter2": "line 1",
    "a: !!int hunter2": "does not fit its tag",
    "[hunter2]: 1": "a key must be",
    "<<: hunter2": "only mappings",
    "hunter2: .inf": "no infinity",
    "a: 1\n---\nhunter2": "more than one document",
  };
  for (const [text, message] of Object.entries(cases)) {
    assert.match(parse(text).error, message);
    assert.not.match(parse(text).error, "hunter2");
  }
});

test("parsing stops at the first error", () => {
  assert.match(parse(`a: ["${"\\q".repeat(500_000)}"]`).error, "line 1, column 6: bad dq escape");
  assert.match(parse("]".repeat(500_000)).error, "line 1, column 1: unexpected token");
});

test("texts and values past a limit are refused", () => {
  const nested = (depth) => "[".repeat(depth) + "1" + "]".repeat(depth);
  assert.ok(parse(nested(128)).value);
  for (const text of [nested(129), "- ".repeat(50_000)]) assert.match(parse(text).error, "the limit is 128 levels");
  assert.match(parse("a".repeat(2 ** 20 + 1)).error, "the limit is 1 MiB");
  assert.match(parse("- a\n".repeat(60_000)).error, "too many tokens");
  assert.match(yaml("print", { value: JSON.parse(nested(129)) }).error, "the limit is 128 levels");
  assert.match(yaml("print", { value: Array(25_000).fill(0) }).error, "too many values");
  const indented = JSON.parse(nested(100).replace("1", JSON.stringify("a\n".repeat(100_000))));
  assert.match(yaml("print", { value: indented }).error, "result is too large");
  const folded = JSON.parse(nested(100).replace("1", JSON.stringify("a ".repeat(100_000))));
  assert.match(yaml("print", { value: folded, style: "kubectl" }).error, "result is too large");
  assert.match(yaml("print", { value: 1, style: "flow" }).error, 'must be "kubectl"');
});

test("what is printed parses to the same value", () => {
  const pieces = [
    ..."a \n\t\r'\"\\#:-?|[{,&*!%=.é😀\0\x85\u2028\ufeff",
    "---",
    "<<",
    "y",
    "null",
    "0",
    "1_",
    "0o7",
    "e1",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 });
  const leaf = fc.oneof(text, text, fc.integer(), fc.constantFrom(null, true, 0.5, 1e-9, 1e300, 2n ** 63n - 1n));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const property = fc.property(value, (value) => {
    for (const style of ["", "kubectl"]) assert.equal(parse(yaml("print", { value, style }).value), { value }, style);
  });
  fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 5 });
});

test.run();
