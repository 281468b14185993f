import { isDigit } from "./json/text";

/** A place in a short text, for the small parsers: paths, selectors, times and quantities. */
export class Cursor {
  position: i32 = 0;

  constructor(readonly text: string) {}

  get done(): bool {
    return this.position >= this.text.length;
  }

  /** The next character's code, or -1 at the end. */
  get next(): i32 {
    return this.text.charCodeAt(this.position);
  }

  /** Passes `token` if it comes next. */
  take(token: string): bool {
    for (let i = 0; i < token.length; i++) {
      if (this.text.charCodeAt(this.position + i) != token.charCodeAt(i)) return false;
    }
    this.position += token.length;
    return true;
  }

  /** Passes and gives all before the first of the characters in `stops`. */
  until(stops: string): string {
    const start = this.position;
    for (; !this.done; this.position++) {
      for (let i = 0; i < stops.length; i++) if (stops.charCodeAt(i) == this.next) return this.since(start);
    }
    return this.since(start);
  }

  digits(): string {
    const start = this.position;
    while (isDigit(this.next)) this.position++;
    return this.since(start);
  }

  skipSpaces(): void {
    while (!this.done && this.next <= 0x20) this.position++;
  }

  since(start: i32): string {
    return this.text.substring(start, this.position);
  }
}

/** The value of at most nine digits. */
export function numberOf(digits: string): i32 {
  let value = 0;
  for (let i = 0; i < digits.length; i++) value = value * 10 + digits.charCodeAt(i) - 0x30;
  return value;
}
