// One sandboxed call and the reads that it makes. It needs no queue, and writes nothing.
import { settlesWithin } from "../../base/clock.js";
import { type Json, member } from "../../base/json.js";
import { ownTurn } from "../../base/own-turn.js";
import type { CallReport, CallResult } from "../../sandbox/sandbox.js";
import type { NotSynced } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import { PluginError } from "../model/errors.js";
import type { CallTrace } from "../model/observer.js";
import { Misses } from "../read/misses.js";
import { NewKeys } from "../read/new-keys.js";
import { QueryHandler, type ReadContext } from "../read/query-handler.js";
import type { Redactor } from "../report/redactor.js";
import { callMemory, type Reservation } from "./memory-budget.js";

// A call keeps its place this long for what it has missed. After that it is made again when the answers have come.
const MISS_WAIT_MS = 2_000;
// A plan is held as text, parsed, and again in the bodies of its writes and their replies.
const PLAN_COPIES = 4;
// Parsing and checking a plan of this length takes a few milliseconds.
const LARGE_PLAN_CHARACTERS = 256 * 1024;

export type CallEnd =
  | { type: "output"; text: string }
  /** The context's reader is enqueued when the answer may be known. */
  | { type: "waiting"; on: NotSynced }
  | { type: "failed"; kind: NonNullable<CallTrace["failure"]>; message: string }
  /** The plugin was unloaded before the call began. */
  | { type: "cancelled" };

export interface CompletedCall {
  request: string;
  queries: QueryHandler;
  report: CallReport;
  /** It was given sensitive config, or read Secrets, random bytes or a new key. */
  sensitive: boolean;
  /** Those that it had the host generate. */
  privateKeys: string[];
  end: CallEnd;
}

/** What a reconcile's trace and a hook's have in common. */
export function traceOfCall(
  { name, definition }: PluginContext,
  call: CompletedCall | undefined,
  redactor: Redactor,
): Pick<CallTrace, "plugin" | "digest" | "callMs" | "memoryBytes" | "request" | "reads" | "plan" | "logs"> {
  return {
    plugin: name,
    digest: definition.digest,
    callMs: call?.report.durationMs ?? 0,
    memoryBytes: call?.report.memoryBytes,
    request: call?.request,
    reads: call?.queries.reads ?? [],
    plan: call?.end.type === "output" ? call.end.text : undefined,
    logs: call?.report.logs.map(({ level, message }) => ({ level, message: redactor.shorten(message) })) ?? [],
  };
}

function sensitiveConfigValues({ plugin: { definition } }: ReadContext): Json[] {
  const step = (at: Json | undefined, key: string): Json | undefined =>
    Array.isArray(at) ? at[Number(key)] : member(at, key);
  return definition.sensitiveConfig
    .map((path) => path.reduce(step, definition.config))
    .filter((value) => value !== undefined);
}

function endOf({ stoppedBy }: QueryHandler, report: CallResult): CallEnd {
  if (stoppedBy instanceof PluginError) return { type: "failed", kind: stoppedBy.kind, message: stoppedBy.message };
  if (stoppedBy) return { type: "waiting", on: stoppedBy };
  if (report.end === "failed") return { type: "failed", kind: report.kind, message: report.message };
  return report.end === "plan" ? { type: "output", text: report.plan } : { type: "cancelled" };
}

/** Runs the module once. Where the budget has no room for that, it gives how much to reserve for the next run. */
async function run(
  context: ReadContext,
  request: string,
  misses: Misses,
  keys: NewKeys,
  memory: Reservation,
): Promise<CompletedCall | number> {
  context.dependencies.untilEnd(memory.release);
  const secrets = sensitiveConfigValues(context);
  if (secrets.length > 0) context.redactor.addValues(secrets);
  const queries = new QueryHandler(context, misses, keys);
  let characters = 0;
  let fits = true;
  const read = (query: string): string | undefined => {
    const reply = queries.read(query);
    fits = memory.growTo((characters += reply?.length ?? 0));
    return fits ? reply : undefined;
  };
  const { hook, abandoned } = context;
  const report = await context.plugin.definition.guest.call({ request, read, urgent: hook !== undefined, abandoned });
  // Its reads were cut short, so it will need more than it has shown.
  if (!fits) return 2 * characters;
  const end = endOf(queries, report);
  if (end.type === "output" && !memory.growTo((characters += PLAN_COPIES * end.text.length))) return characters;
  const sensitive = secrets.length > 0 || queries.reads.some((it) => it.sensitive);
  // What it logged after a placeholder is not true.
  const shown = misses.any ? { ...report, logs: [] } : report;
  return { request, queries, report: shown, sensitive, privateKeys: keys.privateKeys, end };
}

/**
 * A module is a pure function, so a run that missed an answer or found no room is dropped and made again. The caller
 * sees only the last, and must end the call on `context.dependencies`.
 */
export async function callPlugin(context: ReadContext, request: string): Promise<CompletedCall> {
  const { dependencies } = context;
  const { clock } = context.plugin.engine;
  const misses = new Misses();
  const keys = new NewKeys(context.keys ?? context.plugin.engine.keys);
  for (let deadline: number | undefined, needed = 0; ;) {
    const memory = needed
      ? await callMemory.reserve(needed, context.plugin.name, Boolean(context.hook))
      : callMemory.open();
    const call = await run(context, request, misses, keys, memory);
    needed = typeof call === "number" ? call : 0;
    if (typeof call === "number") {
      dependencies.extend();
      continue;
    }
    const making = keys.makeMissing();
    if (making) {
      dependencies.extend();
      const { signal } = context.plugin.stopping;
      await making.catch((error: unknown) => signal.aborted || Promise.reject(error));
      if (signal.aborted) return { ...call, end: { type: "cancelled" } };
      continue;
    }
    if (call.end.type === "output" && call.end.text.length > LARGE_PLAN_CHARACTERS) await ownTurn();
    if (call.end.type !== "waiting" || !misses.any) return call;
    dependencies.extend();
    const type = misses.onlyReviews ? "rights" : "source";
    const resolved = misses.resolve();
    deadline ??= clock.monotonic() + MISS_WAIT_MS;
    if (await settlesWithin(clock, deadline - clock.monotonic(), resolved)) continue;
    void resolved.then(() => dependencies.reader.enqueue({ type }));
    return call;
  }
}
