import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { library, RUNS } from "./call.js";

const time = await library("time");
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

function occurrence(name, schedule, at, timeZone = "") {
  const { value, error } = time(name, { schedule, time: Date.parse(at), timeZone });
  return error ?? new Date(value).toISOString().slice(0, 16);
}

test("next is after the time, and previous at or before it", () => {
  assert.is(occurrence("next", "0 8 * * *", "2030-01-01T08:00:00Z"), "2030-01-02T08:00");
  assert.is(occurrence("next", "0 8 * * *", "2030-01-01T07:59:59.999Z"), "2030-01-01T08:00");
  assert.is(occurrence("previous", "0 8 * * *", "2030-01-01T08:00:00Z"), "2030-01-01T08:00");
  assert.is(occurrence("previous", "0 8 * * *", "2030-01-01T07:59:59.999Z"), "2029-12-31T08:00");
});

test("a CronJob's syntax is understood", () => {
  const cases = {
    "5/20 * * * *": "2030-01-01T00:05",
    " 0  9 ? feb MON-FRI ": "2030-02-01T09:00",
    "0 0 13 * 5": "2030-01-04T00:00",
    "0 0 */1 * 5": "2030-01-04T00:00",
    "0 0 29 2 *": "2032-02-29T00:00",
    "*/90 * * * *": "2030-01-01T01:00",
    "0 */48 * * *": "2030-01-02T00:00",
    "10-50/100, 0 */40 */13 *": "2030-01-01T00:10",
    "0 ?/6 * * *": "2030-01-01T06:00",
    "0 0 *,13 * 5": "2030-01-04T00:00",
    "@weekly": "2030-01-06T00:00",
  };
  for (const [schedule, next] of Object.entries(cases)) {
    assert.is(occurrence("next", schedule, "2030-01-01T00:00:00Z"), next, schedule);
  }
});

test("every range and step gives the values that it gives in a CronJob", () => {
  const fields = [
    [0, 59, (date) => date.getUTCMinutes(), (text) => `${text} 0 * * *`],
    [0, 23, (date) => date.getUTCHours(), (text) => `0 ${text} * * *`],
    [1, 31, (date) => date.getUTCDate(), (text) => `0 0 ${text} * *`],
    [1, 12, (date) => date.getUTCMonth() + 1, (text) => `0 0 1 ${text} *`],
    [0, 6, (date) => date.getUTCDay(), (text) => `0 0 * * ${text}`],
  ];
  const step = fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 100 }));
  const property = fc.property(
    fc.constantFrom(...fields),
    fc.nat(2),
    fc.nat(),
    fc.nat(),
    step,
    (field, form, a, b, step) => {
      const [min, max, valueOf, scheduleOf] = field;
      const [low, high] = [a, b].map((it) => min + (it % (max - min + 1))).sort((x, y) => x - y);
      const [text, first, last] = [
        ["*", min, max],
        [low, low, max],
        [`${low}-${high}`, low, high],
      ][form];
      const [expected, found] = [[], new Set()];
      for (let value = first; value <= last; value += step) expected.push(value);
      // 2034 begins on a Sunday.
      for (let at = Date.UTC(2034, 0) - 1, left = expected.length + 1; left > 0; left--) {
        at = time("next", { schedule: scheduleOf(`${text}/${step}`), time: at, timeZone: "" }).value;
        found.add(valueOf(new Date(at)));
      }
      assert.equal([...found], expected);
    },
  );
  fc.assert(property, RUNS);
});

test("a time that the clocks skip occurs when the skip ends, and one that they repeat occurs once", () => {
  const inBerlin = (name, at) => occurrence(name, "30 2 * * *", at, "Europe/Berlin");
  assert.is(inBerlin("next", "2027-03-27T12:00Z"), "2027-03-28T01:00");
  assert.is(inBerlin("previous", "2027-03-28T12:00Z"), "2027-03-28T01:00");
  assert.is(inBerlin("next", "2027-10-31T00:30Z"), "2027-11-01T01:30");
  assert.is(inBerlin("previous", "2027-10-31T12:00Z"), "2027-10-31T00:30");
});

test("around a change of the clocks, an hourly schedule follows them, and another occurs when its time is reached", () => {
  const changes = [
    ["Europe/Berlin", "2024-03-31T01:00Z"],
    ["Europe/Berlin", "2024-10-27T01:00Z"],
    ["America/Santiago", "2024-09-08T04:00Z"],
    ["Australia/Lord_Howe", "2024-04-06T15:00Z"],
    ["Pacific/Apia", "2011-12-30T10:00Z"],
  ].map(([timeZone, at]) => [
    timeZone,
    Date.parse(at),
    new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }),
  ]);
  const near = fc.integer({ min: -180 * MINUTE, max: 180 * MINUTE });
  const hours = fc.constantFrom("*", "0", "1", "2", "3", "23");
  const property = fc.property(fc.constantFrom(...changes), near, hours, fc.constantFrom(0, 30, 45), (...args) => {
    const [[timeZone, change, clock], distance, hour, minute] = args;
    const step = 15 * MINUTE;
    const localAt = (at) => Date.parse(`${clock.format(at)}Z`);
    const fits = (local) => {
      const date = new Date(local);
      return date.getUTCMinutes() === minute && (hour === "*" || date.getUTCHours() === Number(hour));
    };
    const matches = (at) => {
      if (hour === "*") return fits(localAt(at));
      const shown = Math.max(localAt(at - step), at >= change ? localAt(change - step) : 0);
      for (let local = localAt(at); local > shown; local -= step) if (fits(local)) return true;
      return false;
    };
    let previous = Math.floor((change + distance) / step) * step;
    let next = previous + step;
    while (!matches(previous)) previous -= step;
    while (!matches(next)) next += step;
    const query = { schedule: `${minute} ${hour} * * *`, time: change + distance, timeZone };
    assert.equal([time("previous", query).value, time("next", query).value], [previous, next]);
  });
  fc.assert(property, RUNS);
});

test("days and months match as a search through the calendar finds them", () => {
  const field = (min, max) => fc.uniqueArray(fc.integer({ min, max }), { maxLength: 2 });
  const start = fc.integer({ min: 19_000, max: 23_000 });
  const property = fc.property(field(1, 31), field(1, 12), field(0, 6), start, (days, months, weekdays, today) => {
    const matches = (day) => {
      const date = new Date(day * DAY);
      if (months.length > 0 && !months.includes(date.getUTCMonth() + 1)) return false;
      return (
        days.length + weekdays.length === 0 || days.includes(date.getUTCDate()) || weekdays.includes(date.getUTCDay())
      );
    };
    const search = (day, step) => {
      for (let left = 3000; left > 0; left--, day += step) if (matches(day)) return day * DAY;
    };
    const schedule = `0 0 ${[days, months, weekdays].map((values) => values.join(",") || "*").join(" ")}`;
    const query = { schedule, time: today * DAY + 700 * MINUTE, timeZone: "" };
    assert.equal([time("previous", query).value, time("next", query).value], [search(today, -1), search(today + 1, 1)]);
  });
  fc.assert(property, RUNS);
});

test("a bad schedule, zone or time is an error that names the cause", () => {
  const at = "2030-01-01T00:00:00Z";
  const cases = {
    "": "five fields",
    "* * * * * *": "five fields",
    "@every 1h": "five fields",
    "2031-01-01T00:00:00": "five fields",
    "60 * * * *": "the minute is",
    "*/0 * * * *": "the minute is",
    "0 0 L * *": "the day of the month is",
    "0 0 * foo *": "the month is",
    "0 0 * * 5-1": "the day of the week is",
    "0 0 30 2 *": "never occurs",
    ["1,".repeat(600)]: "the limit is 1 KiB",
  };
  for (const [schedule, error] of Object.entries(cases)) {
    for (const name of ["next", "previous"]) assert.match(occurrence(name, schedule, at), error);
  }
  for (const zone of ["Local", "+01:00", "Europe/Nowhere"])
    assert.match(occurrence("next", "@daily", at, zone), "unknown");
  assert.match(time("local", { time: 2n ** 62n, timeZone: "" }).error, "1970 to 2899");
});

test.run();
