// What `diff` finds, as `-o json` prints it.
import type { ObjectRef, PlannedRequest } from "../../engine/model/abi.js";
import type { Held } from "../../engine/model/plugin.js";
import type { FieldChange } from "../../inspector/recorder/changes.js";
import type { ShownWrite } from "./format.js";

export interface PreviewWrite extends Omit<ShownWrite, "refusal"> {
  plugin: string;
  /** The reconciled object that it is written for. A module's own CRD has none. */
  owner?: ObjectRef;
  /** Its Namespace or CRD is itself yet to be made, so the server could not check it. */
  unchecked?: true;
}

export interface Remark {
  plugin: string;
  /** Absent where it concerns the whole plugin. */
  object?: ObjectRef;
  message: string;
}

/** A live object that an admission hook would not let pass as it is. */
export interface Finding {
  plugin: string;
  hook: string;
  object: ObjectRef;
  verdict: "denied" | "changed" | "warned";
  message?: string;
  warnings: string[];
  changes: FieldChange[];
}

export type Hold = { plugin: string; limit?: number } & Held;

export interface Findings {
  writes: PreviewWrite[];
  requests: (PlannedRequest & { plugin: string; owner: ObjectRef })[];
  /** The API server's. */
  warnings: Remark[];
  errors: Remark[];
}

export interface Preview extends Findings {
  objects: number;
  /** An eviction is a delete, and a recreation is both a delete and a create. */
  totals: Record<"create" | "change" | "delete", number>;
  /** How many live objects admission hooks were shown. Absent where there are no such hooks. */
  checked?: number;
  admission: Finding[];
  held: Hold[];
}
