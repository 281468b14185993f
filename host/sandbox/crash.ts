// Turns a crash into a message for the plugin's author: what happened, in which function, on which line.
import type { TraceMap } from "@jridgewell/trace-mapping";
import type { Crash, RunResult } from "./instance.js";
import { formatBytes, LIMITS, PAGE_BYTES } from "./limits.js";
import { type Program, SOURCE_MAP_SECTION } from "./program.js";
import type { FailureKind } from "./sandbox.js";

const WASM_FRAME = /^ {4}at (?:(.{1,400}) \()?wasm:\/\/wasm\/[^\s:]{1,200}:wasm-function\[(\d+)\]:0x([\da-f]+)\)?$/;
const NAME_CHARACTERS = 200;
// An allocator whose `memory.grow` is refused traps within a few instructions.
const GROW_TO_TRAP_BYTES = 16;
const NEARLY_FULL = 7 / 8;
// AssemblyScript frees nothing during a call, so a text that grows in a loop takes the square of its length.
const JOINS_TEXT = /^~lib\/(String[#.](__)?concat|StaticArray#join)$/;
const JOINING_ADVICE =
  "each `text += part` keeps a copy of the whole text, so push the parts to an array and join it once";

interface Frame {
  name: string;
  isNamed: boolean;
  offset: number;
  place?: string;
}

// Decoded maps are large, and are needed again only while a plugin keeps failing.
const sourceMaps = new WeakMap<Program, WeakRef<TraceMap>>();

function framesOf(stack: string): Frame[] {
  return stack.split("\n").flatMap((line) => {
    const [, name, index, offset] = WASM_FRAME.exec(line) ?? [];
    return offset ? [{ name: name ?? `function ${index}`, isNamed: !!name, offset: parseInt(offset, 16) }] : [];
  });
}

async function addPlaces(program: Program, frames: Frame[]): Promise<void> {
  const { TraceMap, originalPositionFor } = await import("@jridgewell/trace-mapping");
  let map = sourceMaps.get(program)?.deref();
  if (!map) {
    const [section] = WebAssembly.Module.customSections(program.executable.module, SOURCE_MAP_SECTION);
    if (!section || section.byteLength > LIMITS.sourceMapBytes) return;
    const { sources, mappings } = JSON.parse(Buffer.from(section).toString()) as {
      sources: string[];
      mappings: string;
    };
    // A module's map has one line, whose columns are byte offsets.
    map = new TraceMap({ version: 3, names: [], sources, mappings: mappings.split(";", 1)[0]! });
    sourceMaps.set(program, new WeakRef(map));
  }
  for (const frame of frames) {
    const { source, line, column } = originalPositionFor(map, { line: 1, column: frame.offset });
    if (source) frame.place = `${source.slice(0, NAME_CHARACTERS)}:${line}:${column + 1}`;
  }
}

/** AssemblyScript names its own library and installed ones `~lib/…`. */
function isAuthors(text: string | undefined): boolean {
  return text !== undefined && !text.startsWith("~");
}

function locate(frames: Frame[], abortPlace: string | undefined): string {
  // A packed module has neither names nor a map, and the number of a function in an interpreter would say nothing.
  if (!frames.some(({ isNamed, place }) => isNamed || place)) return abortPlace ? ` at ${abortPlace}` : "";
  // An abort knows its own line exactly, where a map of optimised code may not.
  const top = frames[0];
  if (top && abortPlace && (isAuthors(abortPlace) || !top.place)) top.place = abortPlace;
  const frame = frames.find(({ place }) => isAuthors(place)) ?? frames.find(({ name }) => isAuthors(name)) ?? top;
  if (!frame) return "";
  const place = frame.place ?? abortPlace;
  // A function that was inlined has its lines, but the name of the function that took it in.
  if (isAuthors(place) && !isAuthors(frame.name)) return ` at ${place}`;
  const name = frame.name.slice(frame.name.lastIndexOf("/") + 1).slice(0, NAME_CHARACTERS);
  return ` in ${name}${place ? ` at ${place}` : ""}`;
}

/** A refused `memory.grow` only returns -1, so the host has to tell from what followed. */
function ranOutOfMemory({ growSites, executable }: Program, crash: Crash & RunResult, top: Frame | undefined): boolean {
  if (crash.kind === "protocol") return false;
  if (crash.pages > executable.initialPages && crash.pages >= executable.maximumPages * NEARLY_FULL) return true;
  const follows = (site: number): boolean => !!top && top.offset >= site && top.offset - site <= GROW_TO_TRAP_BYTES;
  return crash.message === "unreachable" && growSites.some(follows);
}

export async function explainCrash(
  program: Program,
  crash: Crash & RunResult,
): Promise<{ kind: FailureKind; message: string }> {
  const frames = framesOf(crash.stack);
  // The map comes from the module and may be invalid. Then only the line numbers are lost.
  await addPlaces(program, frames).catch(() => {});
  const where = locate(frames, crash.place);
  // This is how Go and Rust end, once they have printed a fatal error.
  const said =
    crash.message === "unreachable" && !where ? "the program crashed (unreachable): see its log" : crash.message;
  if (!ranOutOfMemory(program, crash, frames[0])) return { kind: crash.kind, message: said + where };
  const allowed = program.executable.maximumPages * PAGE_BYTES;
  const isOwnMaximum = allowed + PAGE_BYTES <= program.limits.memoryBytes;
  let remedy = isOwnMaximum ? "the module declares that maximum itself" : "raise spec.limits.memory";
  if (frames.some(({ name }) => JOINS_TEXT.test(name))) remedy = `${JOINING_ADVICE}, or else ${remedy}`;
  const cause = crash.kind === "abort" ? ` (${crash.message})` : "";
  return { kind: "memory", message: `out of memory${cause}${where}: the limit is ${formatBytes(allowed)}; ${remedy}` };
}
