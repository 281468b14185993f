// The program's life: its start-up at build time, and then one call.
import type { AdmissionRequest, ConversionRequest, Request } from "../abi.js";
import { fail } from "./failure.js";
import { listen, output, read, receive, runJobs, setTime } from "./host.js";

export type AnyRequest = Partial<Request & Omit<AdmissionRequest, "object"> & ConversionRequest>;

let current: AnyRequest | undefined;
let serve: ((request: AnyRequest) => unknown) | undefined;
const unhandled = new Map<object, unknown>();

export const AT_TOP_LEVEL = "top-level code runs once, when the plugin is built: move this into a function";

export const isStartingUp = (): boolean => !current;

export function request(): AnyRequest {
  if (!current) throw new Error(AT_TOP_LEVEL);
  return current;
}

export function ask(query: object): unknown {
  request();
  return read(query);
}

export function serveWith(answer: (request: AnyRequest) => unknown): void {
  serve = answer;
}

/** A rejection that nobody awaits fails the call too, or a plan could lack what that code was to add. */
function settle(): void {
  runJobs();
  for (const reason of unhandled.values()) throw reason;
}

/** Waits for the value, if it is a Promise, and for all else that has been started. */
export function awaited(value: unknown): unknown {
  const results: unknown[] = [];
  void Promise.resolve(value).then((result) => results.push(result));
  settle();
  if (results.length === 0) throw new Error("the function awaits a Promise that nothing resolves");
  return results[0];
}

function started(): void {
  settle();
  if (!serve) throw new Error("top-level code awaits a Promise that nothing resolves");
}

function reconcile(length: number): void {
  current = receive(length) as AnyRequest;
  setTime(current.now ? Date.parse(current.now) : 0);
  output(serve!(current));
}

const failing =
  (step: (length: number) => void) =>
  (length = 0): void => {
    try {
      step(length);
    } catch (error) {
      fail(error);
    }
  };

listen(failing(started), failing(reconcile), (promise, reason, isHandled) => {
  if (isHandled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
});
