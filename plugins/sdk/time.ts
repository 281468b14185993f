// Times are milliseconds since 1970 in UTC, and durations are milliseconds, both as i64.
import { Cursor, numberOf } from "./cursor";
import { Json } from "./json/value";
import { now } from "./request";
import { Resource } from "./resource";
import { Result } from "./result";

/** A second, in milliseconds. */
export const SECOND: i64 = 1000;
/** A minute, in milliseconds. */
export const MINUTE: i64 = 60 * SECOND;
/** An hour, in milliseconds. */
export const HOUR: i64 = 60 * MINUTE;
/** 24 hours, in milliseconds. */
export const DAY: i64 = 24 * HOUR;
/** Seven days, in milliseconds. */
export const WEEK: i64 = 7 * DAY;

const DAYS_FROM_YEAR_0_TO_1970 = 719_528;
const START_OF_YEAR_10000: i64 = 253_402_300_800_000;

/** The host's time. It stands still during a call. */
export function nowMillis(): i64 {
  return parseTime(now()).value;
}

/** The time since an object's creation. With no `creationTimestamp` it is 0, so that an unknown age is never a great one. */
export function ageOf(object: Resource): i64 {
  const created = parseTime(object.metadata.get("creationTimestamp").asString());
  return created.ok ? nowMillis() - created.value : 0;
}

/** Reads RFC 3339, such as 2026-01-02T03:04:05.678+01:00. Digits after the millisecond are dropped. */
export function parseTime(text: string): Result<i64> {
  const cursor = new Cursor(text);
  const year = field(cursor, "", 4, 9999);
  const month = field(cursor, "-", 2, 12);
  const day = field(cursor, "-", 2, 31);
  const hour = field(cursor, "T", 2, 23);
  const minute = field(cursor, ":", 2, 59);
  const second = field(cursor, ":", 2, 59);
  const fraction = cursor.take(".") ? cursor.digits() : "0";
  const sign = cursor.take("+") ? 1 : cursor.take("-") ? -1 : 0;
  const offsetHours = sign != 0 ? field(cursor, "", 2, 23) : cursor.take("Z") ? 0 : -1;
  const offsetMinutes = sign != 0 ? field(cursor, ":", 2, 59) : 0;
  const anyNegative = (year | (month - 1) | (day - 1) | hour | minute | second | offsetHours | offsetMinutes) < 0;
  if (anyNegative || fraction.length == 0 || !cursor.done || day > daysIn(year, month)) {
    return new Result<i64>(0, `"${text}" is not an RFC 3339 time, such as 2026-01-02T03:04:05Z`);
  }
  let days = daysBefore(year) + day - 1 - DAYS_FROM_YEAR_0_TO_1970;
  for (let earlier = 1; earlier < month; earlier++) days += daysIn(year, earlier);
  const minutes = (hour - sign * offsetHours) * 60 + minute - sign * offsetMinutes;
  return new Result<i64>(DAY * days + MINUTE * minutes + SECOND * second + numberOf((fraction + "00").substring(0, 3)));
}

/** In UTC and whole seconds, as Kubernetes stores times. Years are limited to 0000 to 9999. */
export function formatTime(millis: i64): string {
  const sinceYear0 =
    min(max(millis, -DAY * DAYS_FROM_YEAR_0_TO_1970), START_OF_YEAR_10000 - 1) + DAY * DAYS_FROM_YEAR_0_TO_1970;
  let days = <i32>(sinceYear0 / DAY);
  let year = days / 366;
  while (daysBefore(year + 1) <= days) year++;
  days -= daysBefore(year);
  let month = 1;
  for (; days >= daysIn(year, month); month++) days -= daysIn(year, month);
  const time = sinceYear0 % DAY;
  const date = `${padded(year, 4)}-${padded(month, 2)}-${padded(days + 1, 2)}`;
  return `${date}T${padded(time / HOUR, 2)}:${padded((time % HOUR) / MINUTE, 2)}:${padded((time % MINUTE) / SECOND, 2)}Z`;
}

/** Reads Go's durations, such as 1h30m, 1.5s or -250ms, up to their limit of 292 years. Cut to the millisecond. */
export function parseDuration(text: string): Result<i64> {
  const duration = readDuration(text, HOUR);
  return duration ? duration : new Result<i64>(0, `"${text}" is not a duration, such as 1h30m or 250ms`);
}

/** Reads what `parseDuration` does, and also days of 24 hours and weeks: 7d, 1w2d12h, 1.5d. */
export function parseLongDuration(text: string): Result<i64> {
  const duration = readDuration(text, WEEK);
  return duration
    ? duration
    : new Result<i64>(0, "invalid duration: write one such as 30m, 7d or 1w12h, under 292 years");
}

function readDuration(text: string, longestUnit: i64): Result<i64> | null {
  const cursor = new Cursor(text);
  const negative = cursor.take("-");
  if (!negative) cursor.take("+");
  if (text.substring(cursor.position) == "0") return new Result<i64>(0);
  let nanos: i64 = 0;
  do {
    const term = readTerm(cursor, longestUnit);
    if (term < 0 || term > i64.MAX_VALUE - nanos) return null;
    nanos += term;
  } while (!cursor.done);
  return new Result<i64>((negative ? -nanos : nanos) / 1_000_000);
}

/** As Go prints it: 1h30m0s, 1.5s, 250ms, 0s. */
export function formatDuration(millis: i64): string {
  if (millis == 0) return "0s";
  if (millis < 0) return "-" + formatDuration(-max(millis, -i64.MAX_VALUE));
  if (millis < SECOND) return padded(millis, 1) + "ms";
  let fraction = padded(millis % SECOND, 3);
  while (fraction.endsWith("0")) fraction = fraction.substring(0, fraction.length - 1);
  const hours = millis >= HOUR ? padded(millis / HOUR, 1) + "h" : "";
  const minutes = millis >= MINUTE ? padded((millis % HOUR) / MINUTE, 1) + "m" : "";
  return `${hours}${minutes}${padded((millis % MINUTE) / SECOND, 1)}${fraction.length > 0 ? "." : ""}${fraction}s`;
}

/** One number and its unit, in nanoseconds; negative if it is malformed or too large. */
function readTerm(cursor: Cursor, longestUnit: i64): i64 {
  const whole = cursor.digits();
  const fraction = cursor.take(".") ? cursor.digits() : "";
  const unit = nanosIn(cursor.until(".0123456789"));
  if (unit == 0 || unit > longestUnit * 1_000_000 || whole.length + fraction.length == 0) return -1;
  let part: i64 = 0;
  for (let i = fraction.length - 1; i >= 0; i--) part = (part + unit * (fraction.charCodeAt(i) - 0x30)) / 10;
  let nanos: i64 = 0;
  for (let i = 0; i < whole.length; i++) {
    const added = unit * (whole.charCodeAt(i) - 0x30);
    if (nanos > (i64.MAX_VALUE - added) / 10) return -1;
    nanos = nanos * 10 + added;
  }
  return nanos + part;
}

function nanosIn(unit: string): i64 {
  if (unit == "ns") return 1;
  // Go takes both the micro sign and the Greek letter.
  if (unit == "us" || unit == "\u00b5s" || unit == "\u03bcs") return 1000;
  if (unit == "d" || unit == "w") return (unit == "d" ? DAY : WEEK) * 1_000_000;
  const millis: i64 = unit == "ms" ? 1 : unit == "s" ? SECOND : unit == "m" ? MINUTE : unit == "h" ? HOUR : 0;
  return millis * 1_000_000;
}

/** The number of exactly `width` digits after `before`, or -1. */
function field(cursor: Cursor, before: string, width: i32, most: i32): i32 {
  const digits = cursor.take(before) ? cursor.digits() : "";
  return digits.length == width && numberOf(digits) <= most ? numberOf(digits) : -1;
}

function daysBefore(year: i32): i32 {
  return year * 365 + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
}

function daysIn(year: i32, month: i32): i32 {
  if (month == 2) return daysBefore(year + 1) - daysBefore(year) - 337;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

function padded(value: i64, width: i32): string {
  return Json.of(value).toString().padStart(width, "0");
}
