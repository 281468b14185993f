import { Failure } from "../../base/errors.js";
import type { OutcomeReason } from "./abi.js";

/** Why one object was not written. It is a value, since the rest of the plan goes on. */
export interface WriteError {
  reason: OutcomeReason;
  message: string;
  cause?:
    /** The plugin lacks a permission. */
    | "rbac"
    /** The plugin's inventory cannot be stored. */
    | "inventory"
    /** The update was refused only because a field cannot change. */
    | "immutable"
    /** The plan names the child twice, so one of them may be another whose name was mistyped. */
    | "duplicate"
    /** A ResourceQuota has no room for it. */
    | "quota"
    /** The delete is held for another owner, or for an earlier one of this name. */
    | "heldForOthers"
    /** No fault: it waits for something else, which reports its own. */
    | "waits"
    /** No fault: the object has changed since the call was shown it, so the call is made again. */
    | "stale";
}

export function writeError(reason: OutcomeReason, message: string, cause?: WriteError["cause"]): WriteError {
  return cause ? { reason, message, cause } : { reason, message };
}

export const STALE = writeError("Conflict", "it has changed since it was read", "stale");

export function isWriteError(value: object | undefined): value is WriteError {
  return value !== undefined && "reason" in value;
}

/** The plugin broke a rule that fails its whole call. */
export class PluginError extends Error {
  constructor(
    readonly kind: "scope" | "plan",
    message: string,
  ) {
    super(message);
  }
}

/** A rehearsal cannot see what it needs. */
export class Blocked extends Failure {
  constructor(
    readonly reason: "NotServed" | "Forbidden" | "Unavailable",
    message: string,
  ) {
    super(message);
  }
}

/** The object has changed since the call was shown it, so the call is made again. */
export class StaleObject extends Error {}

/** Thrown before a write, once the plugin has stopped or this replica has lost its Lease. */
export class Cancelled extends Error {
  constructor() {
    super("this replica is no longer assigned the object");
  }
}
