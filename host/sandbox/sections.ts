import { InputError } from "../base/errors.js";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00];
const [CUSTOM, DATA, DATA_COUNT] = [0, 11, 12];
const IMPORT_OF_MEMORY = Buffer.from("\x02\x0f\x01\x03env\x06memory\x02\0\0");
const LARGE_DATA_BYTES = 64 * 1024;

export interface Section {
  id: number;
  /** A custom section's name. */
  name?: string;
  /** Where its id byte is. */
  start: number;
  /** Where its content is, past a custom section's name. */
  content: number;
  end: number;
}

/** An unsigned LEB128 number of 32 bits, and the offset after it. */
export function readVarint(bytes: Uint8Array, offset: number): [value: number, next: number] {
  let value = 0;
  for (let index = 0; index < 5; index++) {
    const byte = bytes[offset + index];
    if (byte === undefined) break;
    value += (byte & 0x7f) * 2 ** (7 * index);
    if (byte < 0x80) return [value, offset + index + 1];
  }
  throw damaged(offset);
}

export function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}

function damaged(offset: number): InputError {
  return new InputError(`the WebAssembly module is cut short or damaged at byte ${offset}`);
}

export function* sectionsOf(bytes: Uint8Array): Generator<Section> {
  const wrong = HEADER.findIndex((byte, index) => bytes[index] !== byte);
  if (wrong >= 0 && (wrong < 4 || bytes.length < HEADER.length)) throw new InputError("not a WebAssembly module");
  if (wrong >= 0) throw new InputError("not a core WebAssembly module of version 1 (components are not supported)");
  for (let start = HEADER.length; start < bytes.length;) {
    const id = bytes[start]!;
    const [size, content] = readVarint(bytes, start + 1);
    const end = content + size;
    if (end > bytes.length) throw damaged(start);
    if (id === CUSTOM) {
      const [length, text] = readVarint(bytes, content);
      if (text + length > end) throw damaged(content);
      const name = Buffer.from(bytes.buffer, bytes.byteOffset + text, length).toString();
      yield { id, name, start, content: text + length, end };
    } else {
      yield { id, start, content, end };
    }
    start = end;
  }
}

export function readCustomSection(bytes: Uint8Array, name: string): Uint8Array | undefined {
  let found: Section | undefined;
  for (const section of sectionsOf(bytes)) {
    if (section.name !== name) continue;
    // Two readers that chose differently would disagree on what the module may do.
    if (found) throw new InputError(`the module has more than one section named ${name}`);
    found = section;
  }
  return found && bytes.subarray(found.content, found.end);
}

/** Replaces any section of that name. The new one goes last, so that no offset in the code moves. */
export function withCustomSection(bytes: Uint8Array, name: string, content: Uint8Array): Uint8Array {
  const kept = [...sectionsOf(bytes)].filter((section) => section.name !== name);
  const title = Buffer.from(name);
  const heading = Uint8Array.of(...varint(title.length), ...title);
  return Buffer.concat([
    bytes.subarray(0, HEADER.length),
    ...kept.map((section) => bytes.subarray(section.start, section.end)),
    Uint8Array.of(CUSTOM, ...varint(heading.length + content.length)),
    heading,
    content,
  ]);
}

/**
 * Moves a large data section into a module of its own. V8 compiles equal bytes only once, so plugins that hold the same
 * interpreter then share its code. Of the custom sections after the data, only those that are `needed` stay.
 */
export function splitOffData(bytes: Uint8Array, needed: string[]): { code: Uint8Array; data?: Uint8Array } {
  const sections = [...sectionsOf(bytes)];
  const data = sections.find(({ id }) => id === DATA);
  // Only with a count can code refer to a segment.
  if (!data || data.end - data.start < LARGE_DATA_BYTES || sections.some(({ id }) => id === DATA_COUNT))
    return { code: bytes };
  const whole = ({ start, end }: Section): Uint8Array => bytes.subarray(start, end);
  const later = sections.filter(({ start }) => start > data.start);
  if (later.some(({ id }) => id !== CUSTOM)) return { code: bytes };
  return {
    code: Buffer.concat([
      bytes.subarray(0, data.start),
      ...later.filter(({ name }) => needed.includes(name!)).map(whole),
    ]),
    data: Buffer.concat([bytes.subarray(0, HEADER.length), IMPORT_OF_MEMORY, whole(data)]),
  };
}
