import type { Json } from "../base/json.js";
import { NOWHERE, type Place, record, type Shape } from "../base/shape.js";
import type { CallLimits } from "../sandbox/sandbox.js";

const BYTES: Record<string, number> = { "": 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };
const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m)/g;

function memory(value: Json, place: Place): number {
  const [, amount, unit = ""] =
    /^(\d+(?:\.\d+)?)([kMG]|[KMG]i)?$/.exec(typeof value === "object" ? "" : String(value)) ?? [];
  const bytes = Math.floor(Number(amount) * BYTES[unit]!);
  // One WebAssembly page, and all that an i32 pointer reaches.
  return bytes >= 2 ** 16 && bytes <= 2 ** 32
    ? bytes
    : place.refuse("expected a quantity from 64Ki to 4Gi, such as 64Mi");
}

function time(value: Json, place: Place): number {
  let total = 0;
  const rest = (typeof value === "string" ? value : "").replace(DURATION_PART, (_all, amount: string, unit: string) => {
    total += Number(amount) * MILLISECONDS[unit]!;
    return "";
  });
  const fits = rest === "" && total >= 1 && total <= 600_000;
  return fits ? Math.round(total) : place.refuse("expected a duration from 1ms to 10m, such as 500ms or 2s");
}

/** A Plugin's `spec.limits`. */
export const callLimits: Shape<CallLimits> = (value, place) => {
  const given = record({}, { memory, time })(value, place);
  return { memoryBytes: given.memory ?? 64 * 2 ** 20, timeMs: given.time ?? 2000 };
};

export function limitsOf({ limits = {}, place = NOWHERE }: { limits?: Json; place?: Place }): CallLimits {
  return callLimits(limits, place.at("limits"));
}
