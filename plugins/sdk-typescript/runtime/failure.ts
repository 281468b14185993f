// Turns what was thrown into a failed call that names the author's line.
import { abort, log } from "./host.js";

type Segment = [bundleColumn: number, file: number, line: number, column: number];

interface BuildFacts {
  files: string[];
  /** By the line of the bundle. It has only the author's own code, so that libraries add nothing. */
  lines: Record<string, Segment[]>;
  /** What to use in place of a global that is not here. */
  advice: Record<string, string>;
}

/** JSON text, which is smaller than what it holds. The build defines it. */
declare const BUILD_FACTS: string;

const facts = (): BuildFacts => JSON.parse(BUILD_FACTS) as BuildFacts;

// The author's frame may lie below many of a library's.
Object.assign(Error, { stackTraceLimit: 100 });

const framesOf = ({ stack = "" }: Error): RegExpExecArray[] => [...stack.matchAll(/^ +at .*bundle:(\d+):(\d+)\)?$/gm)];

function placesOf(error: Error): { file: string; line: number; column: number }[] {
  const { files, lines } = facts();
  return framesOf(error).flatMap(([, bundleLine, bundleColumn]) => {
    const segments = lines[bundleLine!];
    if (!segments) return [];
    const [, file, line, column] = segments.findLast(([start]) => start < Number(bundleColumn)) ?? segments[0]!;
    return { file: files[file]!, line, column };
  });
}

/** Whether the author's code, and not a library's, called the function that calls this. */
export function isCalledByAuthor(): boolean {
  return (framesOf(new Error())[2]?.[1] ?? "") in facts().lines;
}

export function describe(value: unknown): string {
  if (value instanceof Error) {
    const text = value.name === "Error" ? value.message : `${value.name}: ${value.message}`;
    return value.cause instanceof Error && value.cause !== value ? `${text}: ${value.cause.message}` : text;
  }
  if (typeof value !== "object" || value instanceof RegExp) return String(value);
  try {
    return JSON.stringify(value instanceof Map || value instanceof Set ? [...value] : value);
  } catch {
    return "[object]";
  }
}

export function fail(thrown: unknown): never {
  if (!(thrown instanceof Error)) return abort(`${describe(thrown)} (throw an Error, to see its line)`);
  const places = placesOf(thrown);
  const stack = new Set(places.map(({ file, line, column }) => `${file}:${line}:${column}`));
  if (stack.size > 1) log(3, `failed at ${[...stack].join(", from ")}`);
  const missing = thrown instanceof ReferenceError ? /^(\w+) is not defined$/.exec(thrown.message)?.[1] : undefined;
  const advice = missing && facts().advice[missing];
  return abort(describe(thrown).replace(/\s*\n\s*/g, " ") + (advice ? ` (${advice})` : ""), places[0]);
}
