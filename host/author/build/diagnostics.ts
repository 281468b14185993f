import path from "node:path";
import type { DiagnosticMessage } from "assemblyscript/asc";
import * as as from "assemblyscript";
import { ENTRY_FILE, handlerAt, ROLES, type Handler } from "./entry.js";
import { callbackHint, hintFor } from "./hints.js";
import { callWithUntypedCallback, TYPE_ARGUMENT_EXPECTED } from "./inference.js";
import { isAuthors, SDK_FOLDER } from "./locations.js";

const SDK_PREFIX = "~lib/reconcilium/sdk/";
const UNUSUAL_TYPE = 226;
const NOT_ASSIGNED = 2454;

export interface Compilation {
  dir: string;
  /** Each handler, with the export that serves it. */
  functions: (Handler & { exported: string })[];
  textOf(file: string): string;
  /** Where the file was read from, relative to `dir`. Undefined for the standard library and generated code. */
  nameOf(file: string): string | undefined;
}

interface Report {
  /** A follow-on error usually comes from an earlier one, which left a variable with no type. */
  level: "error" | "follow-on" | "warning";
  text: string;
}

export function describeDiagnostics(
  diagnostics: DiagnosticMessage[],
  compilation: Compilation,
): { errors: string[]; warnings: string[] } {
  // To the compiler, a variable that a closure uses has also not been assigned.
  const placeOf = ({ range }: DiagnosticMessage): string => `${range?.source.normalizedPath} ${range?.start}`;
  const closures = new Set(diagnostics.filter(({ message }) => message.endsWith(": Closures")).map(placeOf));
  const reports = diagnostics
    .filter((diagnostic) => diagnostic.code !== NOT_ASSIGNED || !closures.has(placeOf(diagnostic)))
    .flatMap((diagnostic) => describeDiagnostic(diagnostic, compilation) ?? []);
  const textsAt = (wanted: Report["level"]): string[] => [
    ...new Set(reports.filter(({ level }) => level === wanted).map(({ text }) => text)),
  ];
  const errors = textsAt("error");
  return { errors: errors.length > 0 ? errors : textsAt("follow-on"), warnings: textsAt("warning") };
}

/** In the form `file:line:column: error: …` that editors and terminals link, with the line beneath. */
function describeDiagnostic(diagnostic: DiagnosticMessage, compilation: Compilation): Report | undefined {
  const { code, message, range } = diagnostic;
  const fatal = as.isError(diagnostic as as.DiagnosticMessage);
  const file = range?.source.normalizedPath ?? "";
  if (!fatal && (!as.isWarning(diagnostic as as.DiagnosticMessage) || !isAuthors(file))) return undefined;
  const severity = fatal ? "error" : "warning";
  if (!range) return { level: severity, text: `${severity}: ${message}` };

  const text = compilation.textOf(file);
  if (code === UNUSUAL_TYPE && isNullArgument(text, range)) return undefined;
  const before = text.slice(0, range.start).split("\n");
  const line = before.length;
  const column = before.at(-1)!.length + 1;
  if (file === ENTRY_FILE || file === `${SDK_PREFIX}entry.ts`) {
    return { level: severity, text: wrongSignature(compilation, file === ENTRY_FILE ? handlerAt(line) : -1) };
  }
  const source = text.split("\n")[line - 1] ?? "";
  const width = Math.max(1, Math.min(range.end - range.start, source.length - column + 1));
  const marker = source.slice(0, column - 1).replace(/[^\t]/g, " ") + "^".repeat(width);
  const call = code === TYPE_ARGUMENT_EXPECTED ? callWithUntypedCallback(text, range.start) : undefined;
  const isFollowOn = fatal && (code === TYPE_ARGUMENT_EXPECTED ? !call : /[Tt]ype 'auto'/.test(message));
  const hint = call ? callbackHint(call) : hintFor(shorten(message), source);
  const heading = `${displayName(compilation, file)}:${line}:${column}: ${severity}: ${shorten(message)}`;
  return {
    level: isFollowOn ? "follow-on" : severity,
    text: [heading, `  ${source}`, `  ${marker}`, ...(hint ? [`  ${hint}`] : [])].join("\n"),
  };
}

/** The compiler types a bare `null` as a usize, and the SDK's generic functions turn that into JSON's null. */
function isNullArgument(text: string, { start, end }: { start: number; end: number }): boolean {
  return text.slice(start, end) === "null" && /[(,]$/.test(text.slice(0, start).trimEnd());
}

function wrongSignature({ dir, functions, textOf }: Compilation, handler: number): string {
  const { exported: name, role } = functions[handler] ?? functions[0]!;
  const lines = textOf("index.ts").split("\n");
  const line = lines.findIndex((text) => /\bexport\b/.test(text) && text.split(/[^\w$]+/).includes(name)) + 1;
  const place = `${path.join(dir, "index.ts")}${line > 0 ? `:${line}` : ""}`;
  return `${place}: error: ${name} must be a function (${ROLES[role].parameters}): void`;
}

function displayName({ dir, nameOf }: Compilation, file: string): string {
  if (file.startsWith(SDK_PREFIX)) return path.join(SDK_FOLDER, file.slice(SDK_PREFIX.length));
  const name = isAuthors(file) ? file : nameOf(file);
  return name === undefined ? file : path.join(dir, name);
}

/** `~lib/string/String` is `String` to the author. */
function shorten(message: string): string {
  return message.startsWith("File ") ? message : message.replace(/^User-defined: |~lib\/(?:[\w-]+\/)+/g, "");
}
