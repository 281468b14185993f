// The YAML that namespace-sync patches, through the compiled plugin, against the `yaml` package.
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import YAML from "yaml";
import { PIECES, numberLike, rewrite, text, values } from "./support/yaml.js";

const RUNS = { seed: 20260101, numRuns: Number(process.env.RUNS ?? 500) };

const written = (value) => rewrite("{}", [{ subPath: "/value", operator: "add", value }]);
const read = (text) => YAML.parse(text, { version: "1.1", logLevel: "error" });
const same = (actual, expected, context) =>
  assert.equal(JSON.parse(JSON.stringify(actual)), JSON.parse(JSON.stringify(expected)), context);

const documents = fc
  .tuple(
    values(
      text,
      text.filter((key) => !key.includes("\n")),
    ),
    fc.record({
      indent: fc.integer({ min: 2, max: 4 }),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(0, 24, 80),
      defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"),
    }),
  )
  .map(([value, style]) => [
    value,
    YAML.stringify({ value }, { ...style, version: "1.1", defaultKeyType: "PLAIN", aliasDuplicateObjects: false }),
  ])
  // The package cannot read back every odd string that it writes.
  .filter(
    ([value, document]) =>
      YAML.parseDocument(document).errors.length === 0 && JSON.stringify(read(document)) === JSON.stringify({ value }),
  );

test("what is written reads back as the same value, here and in the yaml package", async () => {
  const strings = fc.oneof(text, numberLike, fc.string({ unit: "binary", maxLength: 4 }));
  const property = fc.asyncProperty(values(strings), async (value) => {
    const { text } = await written(value);
    same(read(text), { value }, text);
    assert.equal(await rewrite(text), { text });
  });
  await fc.assert(property, RUNS);
});

test("a block document in any style is read as the yaml package reads it", async () => {
  const property = fc.asyncProperty(documents, async ([value, document]) => {
    assert.equal(await rewrite(document), await written(value), document);
  });
  await fc.assert(property, RUNS);
});

test("a damaged document gives an error or the yaml package's value, and never a crash", async () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", "\r\n", "\0", ...PIECES)), {
    minLength: 1,
    maxLength: 3,
  });
  let accepted = 0;
  const property = fc.asyncProperty(documents, edits, async ([, document], changes) => {
    const characters = [...document];
    for (const [at, removed, inserted] of changes) characters.splice(at % (characters.length + 1), removed, inserted);
    const damaged = characters.join("");
    const { text, error } = await rewrite(damaged);
    if (error) return assert.match(error, /is not YAML: |operation \d/);
    // The two differ on purpose about which odd spellings are numbers, and on a last line that has no line break.
    if (/[\d.]/.test(damaged.replace(/ -?\d+(\.\d+)?\n/g, "")) || !damaged.endsWith("\n")) return;
    // So they do where Kubernetes is more lenient.
    if (YAML.parseDocument(damaged).errors.length > 0) return;
    accepted++;
    same(read(text), read(damaged), JSON.stringify(damaged));
  });
  await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 3 });
  assert.ok(accepted > RUNS.numRuns / 4, `only ${accepted} damaged documents were compared`);
});

test("flow collections, anchors, tags and merge keys are written out in block style", async () => {
  const { text } = await rewrite("a: &x { b: [1, !!str 2] }\n? c\n: { <<: *x }\n");
  assert.is(text, 'a:\n  b:\n  - 1\n  - "2"\nc:\n  b:\n  - 1\n  - "2"\n');
});

test("what is not one valid document is an error that says why", async () => {
  const refused = {
    "a: 1\n---\nb: 2\n": "more than one document",
    "a: 1\na: 2\n": "line 2, column 1: duplicate key",
    "a:\n\tb: 1\n": "line 2, column 1: tab",
    "a: .inf\n": "JSON has no infinity",
    ["- ".repeat(10_000)]: "nested too deeply",
  };
  for (const [document, message] of Object.entries(refused)) assert.match((await rewrite(document)).error, message);
});

test("unquoted scalars mean what they mean to Kubernetes", async () => {
  const { text } = await rewrite("a: yes\nb: 010\nc: 0x1F\nd: 1_000\ne: 1.50\nf: 9007199254740993\ng: 1:20\nh: ~\n");
  assert.is(text, 'a: true\nb: 8\nc: 31\nd: 1000\ne: 1.5\nf: 9007199254740993\ng: "1:20"\nh: null\n');
});

test.run();
