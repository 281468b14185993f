// A plan that a create would take can be refused as an update, for something that the apply leaves in the object: a
// port that was renumbered by hand and kept its name, another member of a one-of, a default whose cause has gone.
// No list of these could be complete, so dry runs find the fewest such fields that the server objects to.
import { isObject, type Json } from "../../../base/json.js";
import { ApiError, hasCode } from "../../../kube/errors.js";
import type { KubeObject, ManagedFieldsEntry } from "../../../kube/objects.js";
import { diffAsMergePatch } from "../../../kube/patches.js";
import type { CachedObject } from "../../cache/cached-object.js";
import { mayForce, type Write } from "../../diff/change-set.js";
import { takeOver } from "../../diff/fields/field-transfers.js";
import { LiveField } from "../../diff/fields/live-field.js";
import { invalidFields, isImmutable, isTooLarge } from "../../model/api-errors.js";
import { leftovers, predict } from "./prediction.js";
import type { Refused, Remedy } from "./remedy.js";

const MOST_DRY_RUNS = 64;

/** Asks the server whether it would take the plan, were some fields removed. */
class Trials {
  private readonly refusals = new Map<string, ApiError | undefined>();

  constructor(
    private readonly refused: Refused,
    private readonly fields: LiveField,
  ) {}

  get exhausted(): boolean {
    return this.refusals.size === MOST_DRY_RUNS;
  }

  /** Unlike an apply, a merge patch can remove anyone's fields. */
  patchWithout(removed: LiveField[]): Write {
    const { action, manager, body } = this.refused.write;
    const after = predict(this.fields, body as Json, removed) as KubeObject;
    return { action, type: "merge", manager, body: diffAsMergePatch(this.fields.value, after) };
  }

  async refusalWithout(removed: LiveField[]): Promise<ApiError | undefined> {
    const key = removed.map(String).sort().join("\n");
    if (this.refusals.has(key)) return this.refusals.get(key);
    if (this.exhausted) return this.refused.error;
    let refusal: ApiError | undefined;
    try {
      await this.refused.dryRun(this.patchWithout(removed));
    } catch (error) {
      if (!hasCode(error, 400, 403, 422)) throw error;
      refusal = error;
    }
    this.refusals.set(key, refusal);
    return refusal;
  }

  /** Given that removing `gone` and `suspects` is enough: the suspects that must go. It halves them, as QuickXplain does. */
  async fewest(gone: LiveField[], suspects: LiveField[]): Promise<LiveField[]> {
    if (this.exhausted || !(await this.refusalWithout(gone))) return [];
    if (suspects.length <= 1) return suspects;
    const [left, right] = [suspects.slice(0, suspects.length >> 1), suspects.slice(suspects.length >> 1)];
    const ofRight = await this.fewest([...gone, ...left], right);
    return [...(await this.fewest([...gone, ...ofRight], left)), ...ofRight];
  }

  /** Spares the rest of a map in which only some fields are at fault. A list item goes whole. */
  async narrowed(culprits: LiveField[]): Promise<LiveField[]> {
    for (const culprit of culprits) {
      const parts = isObject(culprit.value) && isObject(culprit.parent!.value) ? leftovers(culprit, undefined) : [];
      const others = culprits.filter((other) => other !== culprit);
      if (parts.length === 0 || (await this.refusalWithout([...others, ...parts]))) continue;
      return this.narrowed([...others, ...(await this.fewest(others, parts))]);
    }
    return culprits;
  }
}

/** The leftovers nearest to each field that the server named. List positions are left out, since ours may differ. */
function nearest(suspects: LiveField[], blamed: string[]): LiveField[] {
  const names = suspects.map(({ path }) => path.filter((step) => step.startsWith("f:")).map((step) => step.slice(2)));
  const found = blamed.flatMap((field) => {
    const steps = field.replace(/\[.*?\]/g, "").split(".");
    const shared = names.map((path) => [...path, undefined].findIndex((name, depth) => !name || name !== steps[depth]));
    const most = shared.reduce((left, right) => Math.max(left, right), 0);
    return suspects.filter((_, index) => shared[index] === most);
  });
  return [...new Set(found)];
}

/** The cache keeps no managedFields for an object that is yet to be adopted. An empty patch has them in its reply. */
async function managedFieldsOf(live: CachedObject, { write, dryRun }: Refused): Promise<ManagedFieldsEntry[]> {
  const read = (): Promise<KubeObject> => dryRun({ ...write, type: "merge", body: {} });
  return live.managedFields ?? (await read()).metadata.managedFields ?? [];
}

/** In the shape of the server's own conflicts, where a culprit belongs to a manager that the write may not force. */
function conflictOver(culprits: LiveField[], { force }: Write): ApiError | undefined {
  const causes = culprits.flatMap((field) =>
    field.others
      .filter(({ entry }) => !mayForce(force, entry.manager ?? ""))
      .map(({ entry }) => ({ reason: "FieldManagerConflict", field: String(field), message: `"${entry.manager}"` })),
  );
  if (causes.length === 0) return undefined;
  const { field, message: manager } = causes[0]!;
  const message = `the plan cannot be applied beside ${field}, which ${manager} set; that must be removed first`;
  return new ApiError(409, "Conflict", message, { causes });
}

/** Only a child's update may remove what others set. */
export async function resolveClash(refused: Refused): Promise<Remedy | ApiError | undefined> {
  const { write, live, error } = refused;
  const causes = invalidFields(error);
  const blamed = causes.flatMap((cause) => (cause.field && !isImmutable(cause) ? cause.field : []));
  if (write.action !== "update" || !live || blamed.length === 0) return undefined;
  if (blamed.some((field) => /^metadata\b/.test(field))) return undefined;
  // What others stored does not contradict the plan merely by taking up room.
  if (causes.some(isTooLarge)) return undefined;

  const entries = await managedFieldsOf(live, refused);
  const fields = LiveField.of(live.object, entries, write.manager!);
  const all = leftovers(fields, write.body as Json).filter(
    ({ path }) => !["f:metadata", "f:status"].includes(path[0]!),
  );
  const trials = new Trials(refused, fields);
  const immutable = causes.filter(isImmutable).map(({ field }) => field);
  for (const suspects of all.length > 0 ? [nearest(all, blamed), all] : []) {
    const refusal = await trials.refusalWithout(suspects);
    const remaining = invalidFields(refusal);
    // Removing an allocated value is refused as immutable too, so only the fields that the plan ran into count.
    if (remaining.length > 0 && remaining.every((it) => isImmutable(it) && immutable.includes(it.field)))
      return refusal;
    if (refusal) continue;
    const culprits = await trials.narrowed(await trials.fewest([], suspects));
    if (trials.exhausted || (await trials.refusalWithout(culprits))) return undefined;
    const first = culprits.length > 0 ? takeOver(live, entries, write.manager!, culprits) : undefined;
    return conflictOver(culprits, write) ?? { first, retry: write, inOne: trials.patchWithout(culprits) };
  }
  return undefined;
}
