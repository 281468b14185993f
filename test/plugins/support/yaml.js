import fc from "fast-check";
import { caller } from "./call.js";
import { manifestIn, memberCluster, namespaceNamed, overridePolicy, plannedWorks } from "./karmada.js";

const call = await caller("namespace-sync");

/** Gives `{ text }`, the document after the operations, or `{ error }`. */
export async function rewrite(
  document,
  operations = [
    { subPath: "/probe", operator: "add" },
    { subPath: "/probe", operator: "remove" },
  ],
) {
  const fieldOverrider = [{ fieldPath: "/metadata/annotations/document", yaml: operations }];
  const world = [memberCluster("member"), overridePolicy("p", { overriders: { fieldOverrider } })];
  const plan = await call(namespaceNamed("team", { annotations: { document } }), world);
  return plan.errors
    ? { error: plan.errors[0] }
    : { text: manifestIn(plannedWorks(plan)[0]).metadata.annotations.document };
}

export const PIECES = [
  ..."abxz   \n\n\t'\"\\#:-?|>[]{},&*!%@`é世😀\u00a0",
  ": ",
  " #",
  "- ",
  "---",
  "yes",
  "null",
  "~",
  "word ".repeat(9),
];
export const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 10 }).map((pieces) => pieces.join(""));
export const numberLike = fc.constantFrom(
  "007",
  "1e3",
  "0x1F",
  "1_000",
  "1:20",
  "2001-12-14",
  ".5",
  "-.inf",
  "<<",
  "1.2.3",
);

export function values(strings, keys = strings) {
  const leaf = fc.oneof(strings, strings, fc.integer(), fc.boolean(), fc.constantFrom(null, 1.5, -0.25));
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keys, tie("value"), { maxKeys: 3 }),
    ),
  })).value;
}
