import { InputError, messageOf } from "../base/errors.js";
import type { Blocked } from "../engine/model/errors.js";
import type { Held } from "../engine/model/plugin.js";

export type LoadErrorReason =
  | "InvalidSpec"
  | "SourceUnavailable"
  | "DigestMismatch"
  | "Untrusted"
  | "InvalidModule"
  | "InvalidManifest"
  | "InvalidConfig"
  | "ClusterNotGranted"
  | "EndpointNotGranted"
  | "AdmissionNotGranted"
  | "InstallRefused"
  | "UpgradeHeld"
  | "UpgradePending";

const TRANSIENT: LoadErrorReason[] = ["SourceUnavailable", "DigestMismatch", "Untrusted", "InstallRefused"];

/** Why a plugin does not load. The reason goes into its Ready condition. */
export class LoadError extends InputError {
  constructor(
    readonly reason: LoadErrorReason,
    message: string,
    /** What a version that is held waits for, or one that is pending. */
    readonly waitsFor?: { held?: Held; blocked?: Blocked },
  ) {
    super(message);
  }

  /** The version is sound, and only its rehearsal keeps it from taking over. */
  get isHold(): boolean {
    return this.reason === "UpgradeHeld" || this.reason === "UpgradePending";
  }

  /** It can clear with no change to the module or the spec. */
  get isTransient(): boolean {
    return this.isHold || TRANSIENT.includes(this.reason);
  }

  adding(note: string): LoadError {
    return new LoadError(this.reason, `${this.message}; ${note}`, this.waitsFor);
  }
}

export function asLoadError(error: unknown): LoadError {
  return error instanceof LoadError ? error : new LoadError("InstallRefused", messageOf(error));
}

/** Runs one step of a load, and gives its InputError a reason if it has none. */
export async function withReason<T>(reason: LoadErrorReason, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw error instanceof InputError && !(error instanceof LoadError) ? new LoadError(reason, error.message) : error;
  }
}

/** Runs a step, and puts `subject` at the start of its InputError. */
export async function naming<T>(subject: string, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const message = `${subject}: ${error.message}`;
    throw error instanceof LoadError ? new LoadError(error.reason, message) : new InputError(message);
  }
}
