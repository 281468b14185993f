import { hostname } from "node:os";
import type { JsonObject } from "../base/json.js";
import { PLUGINS } from "./spec.js";

// A note holds 1 KiB. The messages of holds name one object, and are shorter unless its name is very long.
const LONGEST_NOTE = 1_024;

/** The Warning that a Plugin gets when a hold begins. */
export function holdEvent(
  { name, uid }: { name: string; uid: string },
  reason: string,
  message: string,
  nowMs: number,
): JsonObject {
  return {
    apiVersion: "events.k8s.io/v1",
    kind: "Event",
    metadata: { generateName: `${name}-` },
    regarding: { apiVersion: PLUGINS.apiVersion, kind: PLUGINS.kind, name, uid },
    type: "Warning",
    reason,
    note: Buffer.from(message).toString("utf8", 0, LONGEST_NOTE - 3),
    action: "Delete",
    // The server wants exactly six fractional digits.
    eventTime: new Date(nowMs).toISOString().replace("Z", "000Z"),
    reportingController: "reconcilium.dev/host",
    reportingInstance: hostname().slice(0, 128),
  };
}
