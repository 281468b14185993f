import fc from "fast-check";
import { setMember } from "#host/base/json.js";

export const forAll = (...parts) => fc.assert(fc.property(...parts), { seed: 20301, numRuns: 500 });

/** Few, so that random documents and paths meet; awkward, so that escaping and prototypes matter. */
export const key = fc.constantFrom("a", "b", "0", "-", "", "a/b", "~1", "x.y'z", "__proto__", "constructor");

function objectOf(entries) {
  const object = {};
  for (const [name, value] of entries) setMember(object, name, value);
  return object;
}

function frozen(value) {
  return typeof value === "object" && value !== null ? Object.freeze(value) : value;
}

/** Frozen, so that code which changes its input throws. */
export function documents({ nulls = true } = {}) {
  const leaf = fc.constantFrom(1, 2, "x", "y", true, 9007199254740993n, ...(nulls ? [null] : []));
  return fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, leaf, tie("list"), tie("object")),
    list: fc.array(tie("value"), { maxLength: 3 }).map(frozen),
    object: fc
      .array(fc.tuple(key, tie("value")), { maxLength: 5 })
      .map(objectOf)
      .map(frozen),
  })).object;
}

/** Text glued from a grammar's own pieces, which gets much further into a parser than random characters do. */
export const soup = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((parts) => parts.join(""));

export const labelSelectorSoup = soup(
  "a",
  "b",
  "x.io/c",
  "1",
  "7",
  "=",
  "==",
  "!=",
  "!",
  ">",
  "<",
  ",",
  " in ",
  " notin ",
  "(",
  ")",
  " ",
  "-",
  "(1,7)",
);
