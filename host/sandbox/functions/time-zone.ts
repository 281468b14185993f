import { InputError } from "../../base/errors.js";

export const SECOND = 1000;
export const DAY = 24 * 3600 * SECOND;
// No zone has changed its offset and changed it back within this time.
const PROBE_MS = 5 * DAY;
// Newer Nodes also take offsets such as +01:00, and the answer must not depend on the host.
const NAME = /^[a-z][\w+/-]{0,63}$/;
const OFFSET = /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?$/;

/** Formatters are slow to make. There are about 600 names, so this needs no eviction. */
const formatters = new Map<string, Intl.DateTimeFormat>();

function formatterFor(timeZone: string): Intl.DateTimeFormat | undefined {
  if (!NAME.test(timeZone)) return undefined;
  try {
    const formatter =
      formatters.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    formatters.set(timeZone, formatter);
    return formatter;
  } catch {
    return undefined;
  }
}

/** A zone of the IANA database that comes with Node. Times and offsets are in milliseconds. */
export class TimeZone {
  private readonly formatter: Intl.DateTimeFormat;

  /** "" is UTC, as in Go. */
  constructor(name: string) {
    const formatter = formatterFor(name.toLowerCase() || "utc");
    if (!formatter) throw new InputError("unknown time zone: use a name such as Europe/Berlin or UTC");
    this.formatter = formatter;
  }

  offsetAt(time: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(this.formatter.format(time)) ?? [];
    return (sign === "-" ? -SECOND : SECOND) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  }

  /** The latest local time that the clocks have shown by then. It is ahead of them while they repeat an hour. */
  reachedBy(time: number): number {
    const beforeChange = this.firstChange(time, time - DAY) ?? time;
    return Math.max(time + this.offsetAt(time), beforeChange + this.offsetAt(beforeChange));
  }

  /** When the clocks first show this local time, or jump over it. */
  whenReached(local: number): number {
    for (let from = local - DAY; ;) {
      const time = Math.max(from, local - this.offsetAt(from));
      const change = this.firstChange(from, time);
      if (change === undefined) return time;
      from = change;
    }
  }

  /** Going from one whole second to another, in either direction: the first second that has another offset. */
  firstChange(from: number, to: number): number | undefined {
    const offset = this.offsetAt(from);
    let [same, other] = [from, from];
    while (this.offsetAt(other) === offset) {
      if (other === to) return undefined;
      same = other;
      other += Math.max(-PROBE_MS, Math.min(to - other, PROBE_MS));
    }
    while (Math.abs(other - same) > SECOND) {
      const middle = Math.floor((same + other) / 2 / SECOND) * SECOND;
      if (this.offsetAt(middle) === offset) same = middle;
      else other = middle;
    }
    return other;
  }
}
