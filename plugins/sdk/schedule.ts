// Cron schedules and time zones. A zone is an IANA name such as "Europe/Berlin", and "" is UTC.
import { callHost } from "./functions";
import { Json } from "./json/value";
import { Result } from "./result";

/** The first occurrence after `millis` of a schedule in a CronJob's syntax. */
export function nextOccurrence(schedule: string, millis: i64, timeZone: string = ""): Result<i64> {
  return occurrence("time.next", schedule, millis, timeZone);
}

/** The last occurrence at or before `millis`, so a call that is woken exactly on time sees that occurrence. */
export function previousOccurrence(schedule: string, millis: i64, timeZone: string = ""): Result<i64> {
  return occurrence("time.previous", schedule, millis, timeZone);
}

/** What the clocks and calendars of a zone show at `millis`. */
export function localTime(millis: i64, timeZone: string): Result<LocalTime> {
  const result = callHost("time.local", Json.object().set("time", millis).set("timeZone", timeZone));
  return new Result(new LocalTime(result.value), result.error);
}

/** A date and a time of day in one time zone. */
export class LocalTime {
  readonly year: i32;
  /** 1 is January. */
  readonly month: i32;
  readonly day: i32;
  readonly hour: i32;
  readonly minute: i32;
  readonly second: i32;
  /** 0 is Sunday. */
  readonly weekday: i32;
  /** Milliseconds ahead of UTC. */
  readonly offset: i64;

  constructor(fields: Json) {
    this.year = <i32>fields.get("year").asInt();
    this.month = <i32>fields.get("month").asInt();
    this.day = <i32>fields.get("day").asInt();
    this.hour = <i32>fields.get("hour").asInt();
    this.minute = <i32>fields.get("minute").asInt();
    this.second = <i32>fields.get("second").asInt();
    this.weekday = <i32>fields.get("weekday").asInt();
    this.offset = fields.get("offset").asInt();
  }
}

function occurrence(name: string, schedule: string, millis: i64, timeZone: string): Result<i64> {
  const result = callHost(name, Json.object().set("schedule", schedule).set("time", millis).set("timeZone", timeZone));
  return new Result<i64>(result.value.asInt(), result.error);
}
