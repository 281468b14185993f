import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseDocuments, readDocument } from "#host/base/documents.js";
import { jsonEqual, stringifyJson } from "#host/base/json.js";
import { check, flag, listOf, record, text } from "#host/base/shape.js";
import { AS_KUBECTL_READS } from "../support/yaml-cases.js";
import { refused } from "./refused.js";
import { saved } from "./registry.js";

const values = (source) => parseDocuments(source, "f.yaml").map(({ value }) => value);
const PLAIN = "name: é😀\nnote: |\n  one\n  two\nlist:\n  - a\n";
const MEANING = { name: "é😀", note: "one\ntwo\n", list: ["a"] };
const utf16 = (source) => Buffer.from(source, "utf16le");

for (const [way, source] of Object.entries({
  "a byte order mark": Buffer.from(`\uFEFF${PLAIN}`),
  CRLF: PLAIN.replaceAll("\n", "\r\n"),
  "CR alone": PLAIN.replaceAll("\n", "\r"),
  "UTF-16LE": utf16(`\uFEFF${PLAIN}`),
  "UTF-16BE": utf16(`\uFEFF${PLAIN}`).swap16(),
  "comments and empty documents": `# one\n---\n---\n# two\n---\n${PLAIN}# three\n...\n---\nnull\n`,
  "the mark of a file that was appended": `# one\n\uFEFF---\n${PLAIN}`,
  "JSON's syntax and tabs": JSON.stringify(MEANING, null, "\t"),
  "a List within a List": JSON.stringify({ kind: "List", items: [{ kind: "PluginList", items: [MEANING] }] }),
})) {
  test(`a file saved with ${way} means the same`, () => assert.equal(values(source), [MEANING]));
}

test("anchors and merge keys are expanded", () => {
  const [{ b, c }] = values("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: *a\n");
  assert.equal(b, { x: 1, y: 3 });
  assert.equal(c, { x: 1, y: 2 });
});

for (const [source, value] of AS_KUBECTL_READS) {
  test(`${JSON.stringify(source)} is read as kubectl reads it`, () => assert.equal(values(source), [value]));
}

test("an integer is exact, and one with a leading zero is octal as for kubectl", () => {
  assert.equal(values("[9223372036854775807, -9007199254740993, 7, 0644, 0, 1.5]"), [
    [9223372036854775807n, -9007199254740993n, 7, 420, 0, 1.5],
  ]);
});

test("__proto__ is a key like any other, also when merged", () => {
  const [{ b }] = values("a: &a {__proto__: {polluted: true}}\nb: {<<: *a}");
  assert.equal(Object.keys(b), ["__proto__"]);
  assert.is(b.polluted, undefined);
});

test("any JSON comes back as it was written", () => {
  const long = fc.bigInt({ min: 2n ** 53n, max: 2n ** 64n });
  const json = fc.jsonValue({ stringUnit: "binary" }).filter((value) => !/\d{16}/.test(JSON.stringify(value)));
  const comesBack = (value) => jsonEqual(values(Buffer.from(stringifyJson(value, 2))), [value]);
  fc.assert(fc.property(fc.record({ json, long }), comesBack), { seed: 1, numRuns: 300 });
});

test("any text gives documents or an InputError", () => {
  const piece = fc.constantFrom(
    ...'a: |- |&a |*a|<<: |\n|  |[|]|{|}|,|? |!!set |!x |"|---\n|%YAML 1.1\n|.inf'.split("|"),
  );
  const isHandled = (source) => {
    try {
      return Boolean(stringifyJson(values(source)));
    } catch (error) {
      return error.name === "InputError";
    }
  };
  fc.assert(fc.property(fc.string({ unit: piece, maxLength: 12 }), isHandled), { seed: 2, numRuns: 2000 });
});

test("a path's line is found through lists, wrappers and merges", () => {
  const [item] = parseDocuments("x: &x\n  k: 1\nkind: List\nitems:\n  - a:\n      - 1\n      - <<: *x\n", "f.yaml");
  const lines = [[], ["a", 1], ["a", 1, "k"], ["a", 0, "missing"]].map((path) => item.where(path));
  assert.equal(lines, ["f.yaml:5", "f.yaml:7", "f.yaml:2", "f.yaml:6"]);
});

test("what is not a JSON value is refused at its line", async () => {
  await refused(() => values("a: 1\na: 2"), /^f.yaml:2: .*unique/);
  await refused(() => values("a: 1\nkind: *"), /^f.yaml:2: /);
  await refused(() => values("a: 1\nb: &b [*b]"), /^f.yaml:2: this alias is inside its own anchor/);
  await refused(() => values("a: 1\nb: [1,\nc: 2\nd: 3\n"), /^f.yaml:2: .*this \[ is not closed/);
  await refused(() => values("a: 1\nb: 'x\nc: 2\nd: 3\n"), /^f.yaml:2: .*quote/);
  await refused(() => values("a: 1\nb: .nan"), /^f.yaml:2: JSON has no such number/);
  await refused(() => values("a: 1\nb: {{ .Values.b }}"), /^f.yaml:2: a key must be text/);
  await refused(() => values(Buffer.from("a: caf\xe9", "latin1")), /f.yaml is not text/);
  for (const unmarked of [utf16("a: 1"), utf16("a: 1").swap16()]) {
    await refused(() => values(unmarked), /f.yaml is not text in UTF-8, or in UTF-16 with a byte order mark/);
  }
});

test("what came along with pasted text is named", async () => {
  await refused(() => values("```yaml\na: 1\n```"), /^f.yaml:1: .*Markdown fence/);
  await refused(() => values('// note\n{"a": 1}\nb: 2'), /^f.yaml:1: .*a comment starts with #/);
  await refused(() => values("a: 1\nb:\u00a02\nc: 3"), /^f.yaml:2: .*no-break space/);
});

test("aliases of aliases cannot fill memory", async () => {
  const levels = Array.from({ length: 20 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`)}]`);
  await refused(() => values(`k0: &k0 x\n${levels.join("\n")}`), /alias count/);
});

test("a syntax error does not quote the file", async () => {
  for (const source of [
    'password: "hunter2',
    "password: |hunter2\n",
    "password: *hunter2",
    'password: "\\Uhunter22"',
  ]) {
    assert.not.match((await refused(() => values(source), /^f.yaml:\d/)).message, "hunter2");
  }
});

test("a file for one document may hold neither none nor two", async () => {
  await refused(() => readDocument(saved("f.yaml", "# nothing\n")), /f.yaml is empty/);
  await refused(() => readDocument(saved("f.yaml", "a: 1\n---\na: 2\n")), /f.yaml:3: expected one document/);
});

const shape = record({ name: text }, { steps: listOf(record({}, { suspend: flag })) });
const checked = (source) => check(parseDocuments(source, "f.yaml")[0], shape);

test("a misspelt key gets its file, its line and the nearest right name", async () => {
  await refused(
    () => checked("name: a\nsteps:\n  - {}\n  - suspnd: true"),
    'f.yaml:4: steps[1].suspnd: unknown key "suspnd"; did you mean "suspend"?',
  );
  await refused(() => checked("Name: a"), /did you mean "name"/);
  await refused(() => checked("constructor: a"), /expected one of: name, steps$/);
});

test("a wrong or missing value is named, but never quoted", async () => {
  await refused(() => checked("name: 1234"), "f.yaml:1: name: expected text, found a number; put it in quotes");
  await refused(() => checked("steps: []"), 'f.yaml:1: "name" is missing');
});

test("an optional key with no value is absent, and x- keys at the top hold anchors", () => {
  assert.equal(checked("x-base: &n a\nname: *n\nsteps:\n"), { name: "a" });
});

test.run();
