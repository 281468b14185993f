import { type JsonObject, parseJson, stringifyJson } from "../../base/json.js";
import type { Guest } from "../../sandbox/sandbox.js";
import type { PlannedRequest } from "../model/abi.js";
import type { ReadTrace } from "../model/observer.js";
import { parsePlan, parseQuery } from "../model/parse.js";
import { formatTime } from "../model/format.js";

/** A call that has been made, with all that it was told. */
export interface PastCall {
  guest: Guest;
  request: string;
  reads: ReadTrace[];
  now: number;
}

/** What a call was told that differs each time. */
interface Moment {
  now: number;
  random: string[];
}

// The time may well decide a plan once, as when something falls due.
const MOST_NEEDLESS = 1;
// Calls are told the time to the second, so requests that are the same after this long do not hold it.
const PROOF_MS = 1_000;

const isRandom = (query: string): boolean =>
  /"(random|function)"/.test(query) && ["random", "function"].some((key) => key in parseQuery(query));

/** The requests that the call would have planned at another moment, if that can be told. */
async function requestsAt({ guest, request, reads }: PastCall, moment: Moment): Promise<PlannedRequest[] | undefined> {
  const replies = new Map(reads.map(({ query, reply }) => [query, reply]));
  const random = [...moment.random];
  try {
    const result = await guest.call({
      request: stringifyJson({ ...(parseJson(request) as JsonObject), now: formatTime(moment.now) }),
      read: (query) => (replies.has(query) && isRandom(query) && random.shift()) || replies.get(query),
    });
    return result.end === "plan" ? (parsePlan(result.plan).requests ?? []) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Stops requests that would be sent without end: each outcome causes a call, which plans a new request because it puts
 * the time or a nonce in that. A plugin is a pure function, so calling it again with the last call's time and random
 * bytes shows whether anything else has changed. A long series of real steps is therefore never stopped.
 */
export class UnsettledRequests {
  /** The name of a request that is being stopped. */
  stopped: string | undefined;
  /** Set while each plan brings a new request. */
  private last: Moment | undefined;
  private needless = 0;
  private refused: { content: string; at: number } | undefined;

  /** Gives the requests to go by: these, or else the same as they were last planned. */
  async settle(
    requests: PlannedRequest[],
    call: PastCall,
    isNew: (request: PlannedRequest) => boolean,
  ): Promise<PlannedRequest[]> {
    const fresh = requests.filter(isNew);
    const earlier = fresh.length > 0 && this.last ? await requestsAt(call, this.last) : undefined;
    this.needless = earlier && !earlier.some(isNew) ? this.needless + 1 : 0;
    if (this.needless > MOST_NEEDLESS) {
      const content = JSON.stringify(fresh);
      if (this.refused?.content !== content) this.refused = { content, at: call.now };
      this.stopped = fresh[0]!.name;
      if (call.now - this.refused.at < PROOF_MS) return earlier!;
    }
    this.stopped = this.refused = undefined;
    const random = (): string[] => call.reads.filter(({ query }) => isRandom(query)).map(({ reply }) => reply);
    this.last = fresh.length > 0 ? { now: call.now, random: random() } : undefined;
    return requests;
  }
}
