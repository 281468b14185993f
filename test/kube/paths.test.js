import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import { jsonEqual } from "#host/base/json.js";
import { parsePath, project, valuesAt } from "#host/kube/paths.js";
import { documents, forAll, key, soup } from "./generators.js";

const node = {
  metadata: { name: "n", labels: { "example.com/zone": "a", other: "b" } },
  status: {
    conditions: [
      { type: "Disk", status: "False", beat: 1 },
      { type: "Ready", status: "True", beat: 2 },
    ],
  },
};
const at = (text) => valuesAt(node, parsePath(text));
const only = (object, ...texts) => project(object, texts.map(parsePath));

test("keys, quoted keys, wildcards and filters reach their values", () => {
  assert.equal(at(".metadata.labels['example.com/zone']"), ["a"]);
  assert.equal(at(".metadata.labels.example\\.com/zone"), ["a"]);
  assert.equal(at(".status.conditions[*].type"), ["Disk", "Ready"]);
  assert.equal(at('.status.conditions[?(@.type=="Ready")].status'), ["True"]);
  assert.equal(at(".status.conditions[?(@.beat == 1)].type"), ["Disk"]);
  assert.equal([...at(".metadata.name.length"), ...at(".constructor"), ...at(".status.conditions.length")], []);
});

test("a projection keeps the field that a filter tests, and nothing unselected", () => {
  assert.equal(only(node, '.status.conditions[?(@.type=="Ready")].status', ".metadata.name", ".spec.x"), {
    metadata: { name: "n" },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
});

test("a path outside the subset is refused, with the place", () => {
  assert.throws(() => parsePath("spec.a"), /at character 1$/);
  assert.throws(() => parsePath(".a[0]"), /at character 3$/);
  for (const text of ["", ".", "..a", ".a.*", ".a[?(@.b!='x')]", ".a['b"])
    assert.throws(() => parsePath(text), /invalid path/);
});

const quoted = key.map((name) => `['${name.replace(/['\\]/g, "\\$&")}']`);
const step = fc.oneof(
  quoted,
  fc.constant("[*]"),
  quoted.map((field) => `[?(@${field}=="x")]`),
);
const path = fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => parsePath(steps.join("")));

test("a projection answers each of its paths as the whole object does, and is its own projection", () => {
  forAll(documents(), fc.array(path, { maxLength: 4 }), (object, paths) => {
    const part = project(object, paths);
    return (
      paths.every((each) => jsonEqual(valuesAt(part, each), valuesAt(object, each))) &&
      jsonEqual(project(part, paths), part)
    );
  });
});

test("a change outside the paths leaves the projection as it was", () => {
  forAll(documents(), documents(), (object, noise) => {
    const paths = [".spec.a", ".spec.b[*].a"];
    return jsonEqual(only({ spec: object }, ...paths), only({ spec: { ...object, noise }, noise }, ...paths));
  });
});

test("any text is a usable path or an InputError", () => {
  forAll(
    soup(".a", ".", "[", "]", "'", '"', "*", "[*]", "[?(@", "==", "1", ")]", "\\", " "),
    documents(),
    (text, object) => {
      try {
        return Array.isArray(valuesAt(object, parsePath(text)));
      } catch (error) {
        return error instanceof InputError;
      }
    },
  );
});

test.run();
