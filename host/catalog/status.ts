// A Plugin's status, in the form that kstatus and `kubectl wait` read.
import type { Held } from "../engine/model/plugin.js";
import type { PluginState } from "./plugin-state.js";

export type Condition = {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  observedGeneration: number;
  lastTransitionTime: string;
};

export type PluginStatus = {
  observedGeneration?: number;
  digest?: string;
  hostNamespace?: string;
  held?: Held;
  conditions?: Condition[];
};

const LONGEST_MESSAGE = 4096;

// kstatus reads these two, and wants them absent when they are not true.
const ABNORMAL: Partial<Record<PluginState["phase"], string>> = {
  Loading: "Reconciling",
  Waiting: "Reconciling",
  Refused: "Stalled",
};

export function statusFor(state: PluginState, generation: number, before: PluginStatus, nowMs: number): PluginStatus {
  // A message that is cut inside a surrogate pair would come back changed, and be written for ever.
  const message = Buffer.from(state.message.slice(0, LONGEST_MESSAGE)).toString();
  const condition = (type: string, status: Condition["status"]): Condition => {
    const same = before.conditions?.find((old) => old.type === type && old.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? new Date(nowMs).toISOString().replace(/\.\d+/, "");
    return { type, status, reason: state.reason, message, observedGeneration: generation, lastTransitionTime };
  };
  const ready = state.phase === "Ready" ? "True" : state.phase === "Loading" ? "Unknown" : "False";
  const abnormal = ABNORMAL[state.phase];
  const conditions = [condition("Ready", ready), ...(abnormal ? [condition(abnormal, "True")] : [])];
  return { observedGeneration: generation, digest: state.digest, held: state.held, conditions };
}
