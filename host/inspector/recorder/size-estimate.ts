// Estimates of the memory that a kept call holds. A character counts as a byte.
import type { CallTrace, ReadTrace } from "../../engine/model/observer.js";

const CALL_BYTES = 800;
const ITEM_BYTES = 200;
const LEAST_SHARED_REPLY = 512;

function sum<T>(items: readonly T[], weigh: (item: T) => number | undefined): number {
  let total = 0;
  for (const item of items) total += ITEM_BYTES + (weigh(item) ?? 0);
  return total;
}

/** The size of what `withoutDetail` leaves. */
export function summaryBytes(trace: CallTrace): number {
  const { message, causes, writes, outcomes, errors, events, requests = [], concerns = [] } = trace;
  return (
    CALL_BYTES +
    (message?.length ?? 0) +
    sum(causes, ({ query }) => query?.length) +
    sum(writes, ({ refusal }) => refusal?.message.length) +
    sum(outcomes, (outcome) => outcome.message?.length) +
    sum(requests, ({ request, outcome }) => request.path.length + (outcome?.error?.length ?? 0)) +
    sum(errors, (error) => error.length) +
    sum(concerns, (concern) => concern.message.length) +
    sum(events, (event) => event.message.length)
  );
}

/** The size of what `withoutDetail` drops, except replies, which a ReplyPool counts. */
export function detailBytes({ request, plan, reads, logs, writes, requests = [] }: CallTrace): number {
  return (
    (request?.length ?? 0) +
    (plan?.length ?? 0) +
    sum(reads, ({ query }) => query.length) +
    sum(requests, (sent) => JSON.stringify(sent).length) +
    sum(logs, ({ message }) => message.length) +
    sum(writes, ({ before, after }) => (before?.length ?? 0) + (after?.length ?? 0))
  );
}

export function withoutDetail(trace: CallTrace): CallTrace {
  const writes = trace.writes.map(({ before, after, ...write }) => write);
  const requests = trace.requests?.map(({ request: { body, headers, ...request }, outcome, sensitive }) => ({
    request,
    outcome: outcome && { name: outcome.name, ok: outcome.ok, status: outcome.status, error: outcome.error },
    sensitive,
  }));
  return { ...trace, request: undefined, plan: undefined, reads: [], logs: [], writes, requests };
}

export interface HeldReply extends Pick<ReadTrace, "query" | "reply"> {
  holders: number;
}

/** Thousands of calls may have been given one list, which is then kept and counted once. */
export class ReplyPool {
  bytes = 0;
  private readonly latest = new Map<string, HeldReply>();

  hold(read: ReadTrace): HeldReply {
    const { query, reply } = read;
    const shareable = reply.length >= LEAST_SHARED_REPLY;
    let held = shareable ? this.latest.get(query) : undefined;
    if (held?.reply !== reply) {
      held = { query, reply, holders: 0 };
      this.bytes += reply.length;
      if (shareable) this.latest.set(query, held);
    }
    // Equal strings can be separate copies in memory, so keep only one.
    read.reply = held.reply;
    held.holders++;
    return held;
  }

  release(held: HeldReply): void {
    if (--held.holders > 0) return;
    this.bytes -= held.reply.length;
    if (this.latest.get(held.query) === held) this.latest.delete(held.query);
  }
}
