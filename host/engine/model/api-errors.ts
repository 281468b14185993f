// Turns the API server's errors into typed causes.
import { ApiError, hasCode, type StatusDetails } from "../../kube/errors.js";
import { type WriteError, writeError } from "../model/errors.js";

// The server gives these no cause of their own. Admission answers 403 too, in words that anyone can choose, so only the
// start of the message counts.
const DENIED_BY_RBAC =
  /^(?:\S+ (?:"[^"]*" )?is )?forbidden: (?:User "[^"]*" cannot [-\w:]+ resource "|user "[^"]*" \(groups=.*\) is attempting to grant)/;

const OVER_QUOTA = /^\S+ "[^"]*" is forbidden: exceeded quota: /;
// How the built-in kinds, and CRDs' validation rules by custom, say that a field cannot change.
const IMMUTABLE =
  /\b(?:is|are) immutable\b|\bimmutable field|\b(?:may not|cannot|can't) (?:be )?changed?\b|\bupdates to .* are forbidden/i;

type FieldCause = NonNullable<StatusDetails["causes"]>[number];

/** Why validation refused a write, if it did. */
export function invalidFields(error: unknown): FieldCause[] {
  const causes = hasCode(error, 422) ? (error.details?.causes ?? []) : [];
  return causes.filter(({ message = "" }) => !message.includes("rules were not checked"));
}

/** The refused value is quoted, or follows as a diff, and may say anything. */
export function isImmutable({ field, message = "" }: FieldCause): boolean {
  return Boolean(field) && IMMUTABLE.test(message.split("\n", 1)[0]!.replace(/"(?:[^"\\]|\\.)*"/g, ""));
}

/** A limit of one item is how a schema says one-of, and so is no matter of size. */
export function isTooLarge({ reason, message = "" }: FieldCause): boolean {
  return reason === "FieldValueTooLong" || (reason === "FieldValueTooMany" && !/\bat most 1 item/.test(message));
}

/** Of a StatefulSet, a Pod or a claim, the server blames `spec`, and lists the fields that may change. */
export function listsMutableFields({ field, message = "" }: FieldCause): boolean {
  return field === "spec" && /^Forbidden: .*\b(?:other than|except)\b/.test(message);
}

/** Short, where the server would print the whole value. */
export function immutableMessage(fields: string[]): string {
  const distinct = [...new Set(fields)];
  return `${distinct.join(" and ")} ${distinct.length > 1 ? "are" : "is"} immutable`;
}

/** Rethrows anything but an ApiError. */
export function writeErrorOf(error: unknown): WriteError {
  if (!(error instanceof ApiError)) throw error;
  const { code } = error;
  // Of a patch that it cannot decode, the server quotes the whole object, which the plugin may not be allowed to see.
  const message = error.message.replace(/patch: Invalid value: "(?:[^"\\]|\\.)*": /, "");
  if (code === 403 && OVER_QUOTA.test(message)) return writeError("Forbidden", message, "quota");
  if (code === 403) return writeError("Forbidden", message, DENIED_BY_RBAC.test(message) ? "rbac" : undefined);
  const budget = code === 429 && error.details?.causes?.find(({ reason }) => reason === "DisruptionBudget");
  if (budget) return writeError("DisruptionBudget", budget.message ?? message);
  if (code === 409) return writeError("Conflict", message);
  if (code === 404 && !error.details?.name) return writeError("NotServed", message);
  const causes = invalidFields(error);
  if (causes.length > 0 && causes.every(isImmutable)) {
    const fields = causes.map(({ field }) => field!);
    // A CRD's rule for the whole object, or its whole spec, can name the field only in its message.
    const vague = causes.some((cause) => ["<nil>", "spec"].includes(cause.field!) && !listsMutableFields(cause));
    return writeError("Invalid", vague ? message : immutableMessage(fields), "immutable");
  }
  // An apply with an undeclared field gets 500, though trying again cannot help.
  const invalid = [400, 405, 413, 415, 422].includes(code) || /failed to create typed patch object/.test(message);
  return writeError(invalid ? "Invalid" : "Unavailable", message);
}

/** The managers whose fields an apply ran into. */
export function conflictingManagers(error: unknown): string[] {
  const causes = hasCode(error, 409) ? (error.details?.causes ?? []) : [];
  return causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ message = "" }) => /"(.*?)"/.exec(message)?.[1] ?? "");
}
