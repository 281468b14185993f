// An explanation as `why` prints it.
import { printable } from "../base/log.js";
import { type Diff, formatChange } from "./recorder/changes.js";
import {
  ago,
  answerOf,
  changeOf,
  count,
  eventsOf,
  LEVELS,
  nameOf,
  noWriteOf,
  occasionOf,
  problemsOf,
  relationOf,
  remainsOf,
  repeatsOf,
  requestOf,
  resultOf,
  timingOf,
  verbOf,
  verdictOf,
  whereToAsk,
} from "./page/words.js";
import type {
  CallView,
  Explanation,
  HeldView,
  HookCallView,
  ObjectRow,
  Reading,
  Reconciled,
  Trigger,
  Written,
} from "./views.js";

const MOST_CHANGES = 8;
const MOST_LISTED = 10;

const inOneLine = (message: string): string => message.replaceAll("\n", "; ");

function indent(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

function atMost(lines: string[], most: number, unlisted = 0): string[] {
  const rest = Math.max(0, lines.length - most) + unlisted;
  return rest > 0 ? [...lines.slice(0, most), `… and ${rest} more`] : lines;
}

function diffLines(diff: Diff | undefined): string[] {
  return diff ? indent(atMost(diff.changes.map(formatChange), MOST_CHANGES, diff.more)) : [];
}

function callLines(call: CallView): string[] {
  const { writes, moreWrites } = call;
  const details = [
    ...call.causes.flatMap(({ object, text, diff }) => [
      `cause: ${object ? `${nameOf(object)} ` : ""}${text}`,
      ...diffLines(diff),
    ]),
    ...call.concerns.map(({ type, text }) => `${type}: ${text}`),
    ...problemsOf(call).map((text) => `${call.result === "waiting" ? "waits" : "error"}: ${text}`),
    ...writes
      .slice(0, MOST_LISTED)
      .flatMap((write) => [
        `${verbOf(write)}: ${nameOf(write.target)}`,
        ...(write.refusal ? indent([`${write.refusal.reason}: ${write.refusal.message}`]) : []),
        ...indent([remainsOf(write) ?? []].flat()),
        ...(write.action === "create" ? [] : diffLines(write.diff)),
      ]),
    ...(writes.length > MOST_LISTED ? [`… and ${count(writes.length - MOST_LISTED + moreWrites, "more write")}`] : []),
    ...(call.requests ?? []).map((request) => `sent: ${requestOf(request)}: ${answerOf(request)}`),
    ...eventsOf(call).map((event) => `event: ${event.type} ${event.reason}: ${event.message}`),
    ...call.gauges.map((line) => `gauge: ${line}`),
    ...call.logs.map((log) => `log: ${LEVELS[log.level]}: ${log.message}`),
  ];
  const result = [resultOf(call), repeatsOf(call)].filter(Boolean).join(", ");
  return [`${ago(call.startedAt)}: ${result} (call ${call.id}, ${timingOf(call).join(", ")})`, ...indent(details)];
}

function labelled(label: string, call: CallView): string[] {
  return callLines(call).map((line, index) => (index ? line : `${label}, ${line}`));
}

function reconciledLines(
  { object, plugin, reconciler, state, message, reads, calls, keyCall }: Reconciled,
  mostCalls: number,
): string[] {
  const read = reads.map(
    ({ cluster, subject, filter }) => `reads ${cluster ? `${cluster}:` : ""}${subject}: ${filter}`,
  );
  return [
    `${nameOf(object)}: ${state}`,
    ...indent([
      ...(message && state !== calls[0]!.state ? [message] : []),
      `Reconciled by plugin ${plugin}, reconciler ${reconciler}`,
      ...indent(atMost(read, MOST_LISTED)),
      ...calls
        .filter(({ id, state }, index) => index < mostCalls || (id === keyCall && state === "failing"))
        .flatMap((call) => ["", ...callLines(call)]),
    ]),
  ];
}

function writtenLines(written: Written): string[] {
  const { target, owner, problem, lastWrite, failure } = written;
  return [
    problem ? `${nameOf(target)}: ${problem}` : nameOf(target),
    ...indent([
      `${relationOf(written)} ${nameOf(owner.object)} through plugin ${owner.plugin}, reconciler ${owner.reconciler}`,
      ...(owner.message && !failure ? [`Of its owner: ${inOneLine(owner.message)}`] : []),
      "",
      ...(failure ? [...labelled("Failing since", failure), ""] : []),
      ...(lastWrite ? labelled("Last write", lastWrite) : [noWriteOf(written)]),
    ]),
  ];
}

function hookLines(call: HookCallView): string[] {
  const { object, plugin, name, hook, message, diff, logs } = call;
  const through = `(plugin ${plugin}, hook ${name}, call ${call.id})`;
  return [
    `${nameOf(object)}, ${occasionOf(call)} ${ago(call.startedAt)}: ${verdictOf(call)} ${through}`,
    ...indent([
      ...(message ? [message] : []),
      ...("warnings" in hook ? hook.warnings.map((warning) => `warning: ${warning}`) : []),
      ...logs.map((log) => `log: ${LEVELS[log.level]}: ${log.message}`),
    ]),
    ...diffLines(diff),
  ];
}

function failureOf({ state, message }: ObjectRow): string {
  return message ? `; ${state}: ${inOneLine(message)}` : "";
}

function heldLines({ plugin, details = [], diff, ...change }: HeldView): string[] {
  return [`Once approved, ${plugin} would ${changeOf(change)}`, ...(diff ? diffLines(diff) : indent(details))];
}

function readingLine({ input, reader }: Reading): string {
  return `${nameOf(input)} is read by ${nameOf(reader.object)} (${reader.plugin})${failureOf(reader)}`;
}

function triggerLine({ cause, reader, at, writes }: Trigger): string {
  const result = count(writes, "write") + failureOf(reader);
  return `${nameOf(cause)} woke ${nameOf(reader.object)} (${reader.plugin}) ${ago(at)}: ${result}`;
}

export function formatExplanation(explanation: Explanation, mostCalls: number): string {
  const { reconciled, written, woke, moreWoken, readers, moreReaders, hooks, held, moreHeld, truncated } = explanation;
  const blocks = [...reconciled.map((view) => reconciledLines(view, mostCalls)), ...written.map(writtenLines)];
  if (held.length > 0) blocks.push(atMost(held.flatMap(heldLines), 3 * MOST_LISTED, moreHeld));
  if (woke.length > 0) blocks.push(atMost(woke.map(triggerLine), MOST_LISTED, moreWoken));
  if (readers.length > 0) blocks.push(atMost(readers.map(readingLine), MOST_LISTED, moreReaders));
  if (hooks.length > 0) blocks.push(hooks.slice(0, mostCalls).flatMap(hookLines));
  const advice = whereToAsk(explanation);
  if (advice) blocks.push([advice]);
  if (truncated) blocks.push(["More objects match. Narrow it down with --namespace or --cluster."]);
  return blocks.map((lines) => lines.map(printable).join("\n")).join("\n\n");
}
