import { Json } from "./json/value";
import { now } from "./request";
import { findCondition } from "./resource";

/**
 * Sets a condition in the list `conditions`, in place, and gives its entry, to which you may add.
 * `status` is a bool or "Unknown". `lastTransitionTime` is that in `previous` while the status is the same.
 */
export function setCondition<T>(
  conditions: Json,
  previous: Json,
  type: string,
  status: T,
  reason: string,
  message: string = "",
): Json {
  const word = isString<T>() ? changetype<string>(status) : status ? "True" : "False";
  const before = findCondition(previous, type);
  const since = before.get("status").is(word) ? before.get("lastTransitionTime").asString() : "";
  if (!findCondition(conditions, type).exists) conditions.push(Json.object().set("type", type));
  return findCondition(conditions, type)
    .set("status", word)
    .set("reason", reason)
    .set("message", fitting(message))
    .set("lastTransitionTime", since.length > 0 ? since : toWholeSeconds(now()));
}

// The server refuses a whole status for one message over 32 KiB. A UTF-16 unit is at most three bytes.
function fitting(message: string): string {
  if (String.UTF8.byteLength(message) <= 32768) return message;
  const splitsPair = (message.charCodeAt(9999) & 0xfc00) == 0xd800;
  return message.substring(0, splitsPair ? 9999 : 10000) + "…";
}

// Built-in kinds store no fraction, so a time with one would never read back as it was written.
function toWholeSeconds(time: string): string {
  let end = 19;
  if (time.charCodeAt(end) != 0x2e) return time;
  for (end++; <u32>(time.charCodeAt(end) - 0x30) < 10;) end++;
  return time.substring(0, 19) + time.substring(end);
}
