import { BACKSLASH, MINUS, PADDING, QUOTE } from "./text";

/** A growing run of UTF-8. While nothing else is allocated it grows in place, with no copy. */
export class Writer {
  start: usize;
  end: usize;
  private limit: usize;

  constructor(capacity: usize) {
    const start = heap.alloc(capacity + PADDING);
    this.start = start;
    this.end = start;
    this.limit = start + capacity;
  }

  get length(): usize {
    return this.end - this.start;
  }

  byte(value: i32): void {
    if (this.end == this.limit) this.grow(1);
    store<u8>(this.end++, value);
  }

  bytes(start: usize, end: usize): void {
    const count = end - start;
    if (count > this.limit - this.end) this.grow(count);
    memory.copy(this.end, start, count);
    this.end += count;
  }

  integer(magnitude: u64, negative: bool): void {
    if (negative) this.byte(MINUS);
    if (magnitude > 9) this.integer(magnitude / 10, false);
    this.byte(0x30 + <i32>(magnitude % 10));
  }

  /** Writes `text` as UTF-8. With `quoted`, as a JSON string with the escapes that JavaScript would use. */
  text(text: string, quoted: bool): void {
    if (quoted) this.byte(QUOTE);
    const end = changetype<usize>(text) + (text.length << 1);
    for (let at = changetype<usize>(text); at < end; at += 2) {
      let code = <i32>load<u16>(at);
      if (code < 0x80) {
        if (quoted && (code < 0x20 || code == QUOTE || code == BACKSLASH)) this.escape(code);
        else this.byte(code);
        continue;
      }
      if (code >> 10 == 0x36 && at + 2 < end && load<u16>(at, 2) >> 10 == 0x37) {
        at += 2;
        code = ((code - 0xd7c0) << 10) | (load<u16>(at) & 0x3ff);
      }
      // UTF-8 cannot hold half of a surrogate pair.
      if (code >> 11 != 0x1b) this.codePoint(code);
      else if (quoted) this.escape(code);
      else this.codePoint(0xfffd);
    }
    if (quoted) this.byte(QUOTE);
  }

  toString(): string {
    return String.UTF8.decodeUnsafe(this.start, this.length);
  }

  private codePoint(code: i32): void {
    let following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    this.byte((0xff80 >> following) | (code >> (6 * following)));
    while (following-- > 0) this.byte(0x80 | ((code >> (6 * following)) & 0x3f));
  }

  private escape(code: i32): void {
    this.byte(BACKSLASH);
    if (code == QUOTE || code == BACKSLASH) this.byte(code);
    else if (code >= 8 && code <= 13 && code != 11) this.byte("btn fr".charCodeAt(code - 8));
    else {
      this.byte(0x75);
      for (let shift = 12; shift >= 0; shift -= 4) this.byte("0123456789abcdef".charCodeAt((code >> shift) & 15));
    }
  }

  private grow(needed: usize): void {
    const length = this.length;
    const capacity = length + needed + (length >> 2) + 16;
    this.start = heap.realloc(this.start, capacity + PADDING);
    this.end = this.start + length;
    this.limit = this.start + capacity;
  }
}

export function utf8(text: string): Writer {
  const writer = new Writer(text.length);
  writer.text(text, false);
  return writer;
}
