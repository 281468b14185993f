// What `dev` prints of each call.
import { maskFor, requestLines, shownWrites, writeLines } from "../../admin/diff/format.js";
import { LOG_LEVELS } from "../../base/log.js";
import type { CallTrace, EngineObserver, HookTrace } from "../../engine/model/observer.js";
import { nameOf } from "../../inspector/page/words.js";

function lines(trace: CallTrace, why: string | undefined, details: string[], otherwise: string): string[] {
  const logs = maskFor(trace).logs(trace);
  const all = [...logs.map(({ level, message }) => `${LOG_LEVELS[level]}: ${message}`), ...details];
  const heading = `${new Date(trace.startedAt).toISOString().slice(11, 19)} ${nameOf(trace.object)} (${why})`;
  return all.length > 0 ? [heading, ...all.map((line) => `  ${line}`)] : [`${heading}: ${otherwise}`];
}

function callLines(trace: CallTrace): string[] {
  const mask = maskFor(trace);
  const cause = trace.causes.find(({ object }) => object);
  const why = cause ? `${nameOf(cause.object!)} ${cause.change}` : trace.causes[0]?.type;
  const details = [
    ...shownWrites(trace, mask).flatMap((write) => writeLines(write)),
    ...requestLines(trace, mask),
    ...trace.events.map(({ type, reason, message }) => `event: ${type} ${reason}: ${mask.text(message)}`),
    ...(trace.message ? [trace.message] : trace.errors).map((text) => `error: ${mask.text(text)}`),
  ];
  return lines(trace, why, details, "nothing to do");
}

function hookLines(trace: HookTrace): string[] {
  const { hook, reconciler, message } = trace;
  const said = message === undefined ? [] : [`${hook.verdict}: ${message}`];
  const [why, details] =
    hook.type === "convert"
      ? [`to ${hook.to}`, said]
      : [
          `${hook.operation} by ${hook.user}`,
          [...hook.changed.map((path) => `~ ${path}`), ...hook.warnings.map((text) => `warning: ${text}`), ...said],
        ];
  const mask = maskFor(trace);
  return lines(
    trace,
    `${reconciler}: ${why}`,
    details.map((line) => mask.text(line)),
    hook.verdict,
  );
}

export function printer(print: (line: string) => void): EngineObserver {
  return {
    call(trace) {
      // A call that is dropped while a list loads is not worth printing.
      if (trace.result !== "waiting") for (const line of callLines(trace)) print(line);
    },
    hook(trace) {
      // The server converts at every read.
      const isRoutine = trace.hook.verdict === "converted" && trace.logs.length === 0;
      if (!isRoutine) for (const line of hookLines(trace)) print(line);
    },
  };
}
