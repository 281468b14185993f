import { InputError } from "../base/errors.js";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00];
const CUSTOM = 0;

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

function varint(value: number): number[] {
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
