// The message for a child that cannot be changed in place.
import { isObject, type Json, member } from "../../../base/json.js";
import type { CachedObject } from "../../cache/cached-object.js";
import type { Write } from "../../diff/change-set.js";
import { isBlank } from "../../diff/fields/managed-fields.js";
import { recreateHint } from "../../diff/update-child.js";
import { immutableMessage, invalidFields, listsMutableFields } from "../../model/api-errors.js";
import type { WriteError } from "../../model/errors.js";

/** Blind to the defaults that `live` has, also within lists. */
function differs(planned: Json | undefined, live: Json | undefined): boolean {
  if (live === undefined) return Boolean(planned) && !isBlank(planned);
  if (isObject(planned)) return Object.keys(planned).some((key) => differs(planned[key], member(live, key)));
  if (!Array.isArray(planned) || !Array.isArray(live)) return !isBlank(planned) && String(planned) !== String(live);
  return planned.length !== live.length || planned.some((item, index) => differs(item, live[index]));
}

/** The fields of the spec that the plan changes, and that the message does not list as mutable. */
function blamedFields(spec: Json | undefined, live: CachedObject, message: string): string[] {
  const mutable = new Set(message.split("\n", 1)[0]!.split(/\W+/));
  const keys = Object.keys(isObject(spec) ? spec : {}).filter((key) => !mutable.has(key));
  const changed = keys.filter((key) => differs(member(spec, key), member(live.object.spec, key)));
  return changed.length > 0 ? changed.map((key) => `spec.${key}`) : ["spec"];
}

export function explainImmutable(error: WriteError, refusal: unknown, { body }: Write, live: CachedObject): WriteError {
  const listing = invalidFields(refusal).find(listsMutableFields);
  const fault = listing ? immutableMessage(blamedFields(member(body, "spec"), live, listing.message!)) : error.message;
  return { ...error, message: recreateHint(fault) };
}
