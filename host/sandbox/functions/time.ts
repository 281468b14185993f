// Cron schedules as a CronJob reads them, and local time. Times are milliseconds since 1970.
import { Cron } from "croner";
import { InputError } from "../../base/errors.js";
import { LIMITS } from "../limits.js";
import { defineLibrary, type Arguments } from "./library.js";
import { DAY, SECOND, TimeZone } from "./time-zone.js";

const END_OF_TIME = Date.UTC(2900, 0);
const FIELDS = ["minute", "hour", "day of the month", "month", "day of the week"];
const STEP_LIMITS = [60, 24, 31, 12, 7];
const MACROS = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
// croner also takes dates, `L`, `W` and `#`, which a CronJob does not.
const RANGE = /^(\*|(\d+|[a-z]{3})(-(\d+|[a-z]{3}))?)(\/\d+)?$/i;

/** croner is given local times as if they were UTC: `occurrence` applies the zone. */
function cronOf(pattern: string): Cron {
  return new Cron(pattern, { utcOffset: 0, mode: "5-part", sloppyRanges: true });
}

/** A field in croner's terms, or undefined if it is invalid. */
function fieldOf(text: string, index: number): string | undefined {
  const ranges = text.replaceAll("?", "*").split(",").filter(Boolean);
  if (ranges.length === 0 || !ranges.every((range) => RANGE.test(range))) return undefined;
  // Every spelling of `*` counts, since it decides whether a day must match both day fields or either.
  const isAny = ranges.some((range) => /^\*(\/0*1)?$/.test(range));
  // croner refuses a step that is longer than its field. In a CronJob, any such step gives just the first value.
  let field = ranges.join().replace(/(?<=\/)\d+/g, (step) => String(Math.min(Number(step), STEP_LIMITS[index]!)));
  // `1/2` runs to the field's end, which for croner is a second Sunday.
  if (FIELDS[index] === "day of the week") field = field.replace(/(?<=^|,)([0-6]|[a-z]+)\//gi, "$1-6/");
  try {
    cronOf(FIELDS.map((_, other) => (other === index ? field : "*")).join(" "));
    return isAny ? "*" : field;
  } catch {
    return undefined;
  }
}

function parseSchedule(args: Arguments): { cron: Cron; isHourly: boolean } {
  const schedule = args.string("schedule", LIMITS.scheduleBytes).trim();
  if (MACROS.includes(schedule)) return { cron: cronOf(schedule), isHourly: schedule === "@hourly" };
  const texts = schedule.split(/\s+/);
  if (texts.length !== FIELDS.length) {
    throw new InputError("invalid schedule: it needs five fields, such as 30 7 * * MON-FRI, or a name such as @daily");
  }
  const fields = texts.map(fieldOf);
  const invalid = fields.indexOf(undefined);
  if (invalid >= 0) throw new InputError(`invalid schedule: the ${FIELDS[invalid]} is malformed or out of range`);
  return { cron: cronOf(fields.join(" ")), isHourly: fields[1] === "*" };
}

function timeOf(args: Arguments): number {
  const time = args.integer("time");
  if (time < 0 || time >= END_OF_TIME) throw new InputError("the time is not in the years 1970 to 2899");
  return time;
}

/** The first match from a whole second on, or the last one up to it. */
type Search = (cron: Cron, from: number) => Date | null | undefined;
const forwards: Search = (cron, from) => cron.nextRun(new Date(from - SECOND));
const backwards: Search = (cron, from) => cron.previousRuns(1, new Date(from + SECOND))[0];

function matchOf(cron: Cron, search: Search, from: number): number {
  const local = from < END_OF_TIME + DAY && search(cron, from);
  if (!local) throw new InputError("invalid schedule: it never occurs");
  return local.getTime();
}

/**
 * When the clocks change, a schedule for every hour keeps its pace: it occurs whenever the local time matches.
 * Any other occurs once for each of its times, when the clocks first reach or pass that time.
 */
function occurrence(args: Arguments, search: Search, from: number): number {
  const { cron, isHourly } = parseSchedule(args);
  const zone = new TimeZone(args.string("timeZone"));
  if (!isHourly) {
    const reached = search === forwards ? zone.reachedBy(from - SECOND) + SECOND : zone.reachedBy(from);
    return zone.whenReached(matchOf(cron, search, reached));
  }
  for (;;) {
    const offset = zone.offsetAt(from);
    const time = matchOf(cron, search, from + offset) - offset;
    const change = zone.firstChange(from, time);
    if (change === undefined) return time;
    from = change;
  }
}

const wholeSecond = (time: number): number => Math.floor(time / SECOND) * SECOND;

export default defineLibrary("time", {
  next: (args) => occurrence(args, forwards, wholeSecond(timeOf(args)) + SECOND),
  previous: (args) => occurrence(args, backwards, wholeSecond(timeOf(args))),
  local: (args) => {
    const time = timeOf(args);
    const offset = new TimeZone(args.string("timeZone")).offsetAt(time);
    const local = new Date(time + offset);
    return {
      year: local.getUTCFullYear(),
      month: local.getUTCMonth() + 1,
      day: local.getUTCDate(),
      hour: local.getUTCHours(),
      minute: local.getUTCMinutes(),
      second: local.getUTCSeconds(),
      weekday: local.getUTCDay(),
      offset,
    };
  },
});
