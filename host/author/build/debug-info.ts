// The compiler's names and source map are several times the size of the code. This keeps what a stack trace shows.
import { decodedMappings, encodedMappings, TraceMap, type SourceMapSegment } from "@jridgewell/trace-mapping";
import { readCustomSection, readVarint, sectionsOf, varint, withCustomSection } from "../../sandbox/sections.js";
import { isAuthors } from "./locations.js";

const CODE_SECTION = 10;
const FUNCTION_NAMES = 1;

export function withDebugInfo(bytes: Uint8Array, sourceMap: string): Uint8Array {
  const names = functionNames(readCustomSection(bytes, "name")!);
  // Custom sections follow the code, so no offset in the map moves.
  const codeEnd = [...sectionsOf(bytes)].findLast((section) => section.name === undefined)!.end;
  const named = withCustomSection(bytes.subarray(0, codeEnd), "name", names);
  return withCustomSection(named, "reconcilium.sourcemap", Buffer.from(authorsLines(sourceMap, functionEnds(bytes))));
}

function functionNames(section: Uint8Array): Uint8Array {
  let at = 0;
  const next = (): number => {
    let value;
    [value, at] = readVarint(section, at);
    return value;
  };
  while (next() !== FUNCTION_NAMES) {
    const size = next();
    at += size;
  }
  next();
  const entries = Array.from({ length: next() }, () => {
    const index = next();
    const length = next();
    const name = Buffer.from(shorten(Buffer.from(section.subarray(at, (at += length))).toString()));
    return [...varint(index), ...varint(name.length), ...name];
  });
  const content = [...varint(entries.length), ...entries.flat()];
  return Uint8Array.from([FUNCTION_NAMES, ...varint(content.length), ...content]);
}

/** `~lib/array/Array<~lib/string/String>#push` becomes `~lib/Array#push`. */
function shorten(name: string): string {
  const plain = name.replace(/<.*>/, "");
  // A callback in top-level code, such as the body of a unit test.
  if (/^start:[^~].*~anonymous\|\d+$/.test(plain)) return "<anonymous>";
  return isAuthors(name) ? plain : `~lib/${plain.slice(plain.lastIndexOf("/") + 1)}`;
}

function functionEnds(bytes: Uint8Array): number[] {
  const code = [...sectionsOf(bytes)].find((section) => section.id === CODE_SECTION)!;
  const ends: number[] = [];
  for (let [, at] = readVarint(bytes, code.content); at < code.end; ends.push(at)) {
    const [size, body] = readVarint(bytes, at);
    at = body + size;
  }
  return ends;
}

/**
 * Only the author's segments, each running on to the next or to its function's end. A call that the optimiser rebuilt
 * has lost its own place, and so gets that of its arguments.
 */
function authorsLines(sourceMap: string, ends: number[]): string {
  const full = new TraceMap(sourceMap);
  const sources = full.sources.filter((source) => isAuthors(source!));
  const located = (decodedMappings(full)[0] ?? []).flatMap(([offset, source, line, column]): SourceMapSegment[] => {
    const index = source === undefined ? -1 : sources.indexOf(full.sources[source]!);
    return index < 0 ? [] : [[offset, index, line!, column!]];
  });
  const segments = [...ends.map((end): SourceMapSegment => [end]), ...located]
    .sort((a, b) => a[0] - b[0])
    .filter((segment, i, all) => segment.length > 1 || (all[i - 1]?.length ?? 1) > 1);
  const map = { version: 3 as const, sources, names: [] };
  return JSON.stringify({ ...map, mappings: encodedMappings(new TraceMap({ ...map, mappings: [segments] })) });
}
