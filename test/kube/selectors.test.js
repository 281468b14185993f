import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import {
  matchesFields,
  matchesLabels,
  nameSelector,
  parseFieldSelector,
  parseLabelSelector,
} from "#host/kube/selectors.js";
import { documents, forAll, labelSelectorSoup, soup } from "./generators.js";

const selects = (selector, labels) => matchesLabels(parseLabelSelector(selector), labels);

test("each operator selects what Kubernetes says it does", () => {
  const labels = { tier: "web", size: "7", blank: "" };
  const yes = [
    "",
    "tier",
    "!gone",
    "tier=web",
    "tier == web",
    "gone!=x",
    "tier in (db, web)",
    "gone notin (x)",
    "size>6",
    "size<8",
    "blank=",
  ];
  const no = [
    "gone",
    "!tier",
    "tier=db",
    "tier!=web",
    "gone=",
    "tier notin (web)",
    "size>7",
    "tier<1",
    "tier=web,gone",
    "constructor",
  ];
  assert.equal(
    yes.filter((text) => !selects(text, labels)),
    [],
  );
  assert.equal(
    no.filter((text) => selects(text, labels)),
    [],
  );
});

test("the text and the object form of a selector agree", () => {
  const [name, value] = [fc.constantFrom("a", "in", "x.io/b"), fc.constantFrom("1", "notin", "")];
  const values = fc.array(value, { minLength: 1, maxLength: 3 });
  const term = fc.oneof(
    fc.tuple(name, values).map(([key, values]) => [`${key} in (${values})`, { key, operator: "In", values }]),
    fc.tuple(name, values).map(([key, values]) => [`${key} notin (${values})`, { key, operator: "NotIn", values }]),
    name.map((key) => [key, { key, operator: "Exists" }]),
    name.map((key) => [`!${key}`, { key, operator: "DoesNotExist" }]),
  );
  forAll(fc.array(term, { maxLength: 3 }), fc.dictionary(name, value), (terms, labels) => {
    const matchExpressions = terms.map(([, expression]) => expression);
    return selects(terms.map(([text]) => text).join(", "), labels) === selects({ matchExpressions }, labels);
  });
});

test("a malformed selector is refused with its cause, and never selects everything", () => {
  const cases = [
    ["a=b,", /expected a label key/],
    ["a in b", /expected "\("/],
    ["a>b", /integer/],
    [`a=${"x".repeat(64)}`, /not a label value/],
    ["Bad.io/a", /not a label key/],
    [{ app: "web" }, /unknown key "app"/],
    [{ matchLabels: { a: 1 } }, /not a string/],
    [{ matchExpressions: [{ key: "a", operator: "In", values: [] }] }, /needs a list of values/],
    [{ matchExpressions: [{ key: "a", operator: "Exists", values: ["x"] }] }, /takes no values/],
    [{ matchExpressions: [{ key: "a", operator: "Gt", values: ["1"] }] }, /must be one of/],
  ];
  for (const [selector, message] of cases) assert.throws(() => parseLabelSelector(selector), message);
});

test("any input either parses and can be matched, or is an InputError", () => {
  const survives = (run) => {
    try {
      return typeof run() === "boolean";
    } catch (error) {
      return error instanceof InputError;
    }
  };
  const shaped = fc.record(
    { matchLabels: documents(), matchExpressions: fc.array(fc.jsonValue()) },
    { requiredKeys: [] },
  );
  forAll(fc.oneof(labelSelectorSoup, fc.string({ unit: "binary" }), fc.jsonValue(), shaped), (selector) =>
    survives(() => selects(selector, { a: "1" })),
  );
  forAll(soup("a", ".", "=", "!", ",", "\\", "\n"), documents(), (text, object) =>
    survives(() => matchesFields(parseFieldSelector(text), object)),
  );
});

test("a name selector selects that name and no other, whatever it holds", () => {
  const name = soup("a", ",", "=", "!", "\\", "metadata.name");
  forAll(name, name, (wanted, other) => {
    const matches = (name) => matchesFields(parseFieldSelector(nameSelector(wanted)), { metadata: { name } });
    return matches(wanted) && matches(other) === (other === wanted);
  });
});

test("a missing field compares as its zero value", () => {
  const matches = (text) => matchesFields(parseFieldSelector(text), { spec: { replicas: 2 } });
  assert.equal(["spec.nodeName=", "spec.unschedulable=false", "spec.replicas==2", "spec.nodeName!="].map(matches), [
    true,
    true,
    true,
    false,
  ]);
});

test.run();
