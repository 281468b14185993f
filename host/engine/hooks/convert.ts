// One conversion of a list of objects. It reads nothing, so it works before any cache has synced.
import { stringifyJson } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import { shownToPlugin } from "../cache/bookkeeping.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { ConversionRequest } from "../model/hooks.js";
import type { Conversion } from "../model/plugin.js";
import type { Deadline } from "./deadline.js";
import { checked, HookCall, type HookFailure, lateFailure } from "./hook-call.js";
import { conversionOf } from "./output.js";
import { CallReads } from "./reads.js";

export type Converted = { objects: KubeObject[] } | { error: string };

// The API server sends a whole list in one review. This many calls fill a batch for every worker.
const CALLS_AT_ONCE = 256;

type Result = { object: KubeObject } | { error: string } | "stopped";

async function convertOne(
  plugin: PluginContext,
  { name }: Conversion,
  object: KubeObject,
  to: string,
  deadline: Deadline,
): Promise<Result> {
  if (object.apiVersion === to) return { object };
  const { config } = plugin.definition;
  const request: ConversionRequest = { conversion: name, object: shownToPlugin(object), to, config };
  const call = new HookCall(plugin, name, [object], stringifyJson(request));
  const fail = (failure: HookFailure): Result => {
    const error = call.describeFailure(failure);
    call.report({ type: "convert", to, verdict: "failed" }, error, failure);
    return { error };
  };
  const reads = new CallReads();
  const end = await deadline.race(call.run("conversion", reads, deadline).finally(() => reads.clear()));
  if (!end) return fail(lateFailure(deadline));
  if (end.type === "failed") return fail(end);
  if (end.type !== "output") return "stopped";
  const output = checked(() => conversionOf(end.text, object, to));
  if ("failure" in output) return fail(output.failure);
  if ("error" in output) return fail({ message: output.error });
  call.report({ type: "convert", to, verdict: "converted" });
  return output;
}

/** Gives undefined where this version of the plugin stopped before it could answer. */
export async function convert(
  plugin: PluginContext,
  conversion: Conversion,
  objects: KubeObject[],
  to: string,
  deadline: Deadline,
): Promise<Converted | undefined> {
  const converted: KubeObject[] = [];
  for (let start = 0; start < objects.length; start += CALLS_AT_ONCE) {
    const some = objects.slice(start, start + CALLS_AT_ONCE);
    for (const pending of some.map((object) => convertOne(plugin, conversion, object, to, deadline))) {
      const result = await pending;
      if (result === "stopped") return undefined;
      if ("error" in result) return result;
      converted.push(result.object);
    }
  }
  return { objects: converted };
}
