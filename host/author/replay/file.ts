import { decodeText } from "../../base/documents.js";
import { InputError } from "../../base/errors.js";
import { readInput } from "../../base/files.js";
import { isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { check, count, flag, listOf, oneOf, record, text, type Shape } from "../../base/shape.js";
import type { Request } from "../../engine/model/abi.js";
import type { AdmissionRequest, ConversionRequest } from "../../engine/model/hooks.js";
import { parseOrText } from "../../inspector/recorder/sensitivity.js";
import { RECORDING_KIND, RECORDING_VERSION } from "../../inspector/recorder/recording.js";

/** Later hosts may add keys, so those that a replay does not need are passed over. */
const part: typeof record = (required, optional) => (value, place) => {
  const needed = ([key]: [string, unknown]): boolean => Object.hasOwn({ ...required, ...optional }, key);
  const known = isObject(value) ? (Object.fromEntries(Object.entries(value).filter(needed)) as JsonObject) : value;
  return record(required, optional)(known, place);
};

const ref = { apiVersion: text, kind: text, name: text };
const location = { cluster: text, namespace: text };

const timeMs: Shape<number> = (value, place) =>
  count(value, place) >= 1 && Number(value) <= 600_000 ? Number(value) : place.refuse("expected 1 to 600000");

const recording = part(
  {
    plugin: text,
    digest: text,
    object: part(ref, location),
    startedAt: text,
    result: oneOf("applied", "waiting", "failed"),
    masked: flag,
    request: text,
    reads: listOf(part({ query: text, reply: text })),
    outcomes: listOf(part(ref, location)),
  },
  { plan: text, failure: text, message: text, module: text, limits: part({ memoryBytes: count, timeMs }) },
);

/** As much of a recording as a replay needs. */
export type ReplayInput = ReturnType<typeof recording>;

export async function readRecording(file: string): Promise<ReplayInput> {
  const value: Json = parseOrText(decodeText(await readInput(file), file));
  if (!isObject(value) || value.kind !== RECORDING_KIND) {
    throw new InputError(`${file} is not a recording, or is cut short; \`why --save\` writes one`);
  }
  if (value.version !== RECORDING_VERSION) {
    throw new InputError(
      `${file} is a recording of version ${value.version}, and this release reads ${RECORDING_VERSION}`,
    );
  }
  const checked = check({ value, where: () => file }, recording);
  if (!checked.masked) return checked;
  const { withStandIns } = await import("./stand-ins.js");
  const reads = checked.reads.map(({ query, reply }) => ({ query, reply: withStandIns(reply) }));
  return { ...checked, request: withStandIns(checked.request), reads };
}

/** A reconciler's request, or a hook's. A conversion's has no `now`. */
export type RecordedRequest = { config: JsonObject; now?: string } & (Request | AdmissionRequest | ConversionRequest);

export function requestOf({ request }: ReplayInput): RecordedRequest {
  const value = parseOrText(request);
  const object = member(value, "object") ?? member(value, "oldObject");
  if (isObject(member(object, "metadata")) && isObject(member(value, "config")))
    return value as unknown as RecordedRequest;
  throw new InputError("the recording's request has no object or no config");
}
