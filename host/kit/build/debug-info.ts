// The compiler's names and source map are several times the size of the code. This keeps what a stack trace shows.
import { decodedMappings, encodedMappings, TraceMap, type SourceMapSegment } from "@jridgewell/trace-mapping";
import { readCustomSection, readVarint, sectionsOf, withCustomSection } from "../../sandbox/sections.js";
import { isAuthors } from "./locations.js";

const FUNCTION_NAMES = 1;

export function withDebugInfo(bytes: Uint8Array, sourceMap: string): Uint8Array {
  const names = functionNames(readCustomSection(bytes, "name")!);
  // Custom sections follow the code, so no offset in the map moves.
  const codeEnd = [...sectionsOf(bytes)].findLast((section) => section.name === undefined)!.end;
  const named = withCustomSection(bytes.subarray(0, codeEnd), "name", names);
  return withCustomSection(named, "reconcilium.sourcemap", Buffer.from(authorsLines(sourceMap)));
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
  return isAuthors(name) ? plain : `~lib/${plain.slice(plain.lastIndexOf("/") + 1)}`;
}

/** The author's segments, and an empty one for each run of anything else. */
function authorsLines(sourceMap: string): string {
  const full = new TraceMap(sourceMap);
  const sources = full.sources.filter((source) => isAuthors(source!));
  const segments: SourceMapSegment[] = [];
  for (const [offset, source, line, column] of decodedMappings(full)[0] ?? []) {
    const index = source === undefined ? -1 : sources.indexOf(full.sources[source]!);
    const segment: SourceMapSegment = index < 0 ? [offset] : [offset, index, line!, column!];
    const last = segments.at(-1);
    if (index >= 0 || last?.length !== 1) segments.push(segment);
  }
  const map = { version: 3 as const, sources, names: [] };
  return JSON.stringify({ ...map, mappings: encodedMappings(new TraceMap({ ...map, mappings: [segments] })) });
}

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}
