/** A cursor over a document's lines. The first fault ends the input, since AssemblyScript cannot catch. */
export class Lines {
  error: string = "";
  private index: i32 = 0;
  private lines: string[];

  constructor(text: string) {
    this.lines = text.split("\n");
  }

  get ended(): bool {
    return this.index >= this.lines.length;
  }

  /** The last line is what follows the last line break, so it has none of its own. */
  get isLast(): bool {
    return this.index == this.lines.length - 1;
  }

  get current(): string {
    return this.ended ? "" : this.lines[this.index];
  }

  set current(line: string) {
    this.lines[this.index] = line;
  }

  /** -1 at the end. */
  get indent(): i32 {
    if (this.ended) return -1;
    const line = this.current;
    let spaces = 0;
    while (line.charCodeAt(spaces) == 0x20) spaces++;
    return spaces;
  }

  get content(): string {
    return trimBlanks(this.current);
  }

  advance(): void {
    this.index++;
  }

  /** Moves to the next line that holds more than a comment, and gives its indent. */
  seek(): i32 {
    while (!this.ended && isComment(this.content)) this.advance();
    if (this.current.charAt(this.indent) == "\t") this.fail("a tab may not indent");
    return this.indent;
  }

  /** They count wherever they stand, even inside a scalar. */
  refuseDocumentMarkers(): void {
    for (let i = this.index; i < this.lines.length; i++) {
      const line = this.lines[i];
      if ((!line.startsWith("---") && !line.startsWith("...")) || !isBlankAt(line, 3)) continue;
      this.index = i;
      return this.fail("only one document is supported, after at most a bare ---");
    }
  }

  fail(problem: string): void {
    if (this.error == "") this.error = `line ${min(this.index + 1, this.lines.length)}: ${problem}`;
    this.index = this.lines.length;
  }
}

/** Also true past either end of the text. */
export function isBlankAt(text: string, index: i32): bool {
  const code = text.charCodeAt(index);
  return code == 0x20 || code == 0x09 || code == -1;
}

export function skipBlanks(text: string, start: i32): i32 {
  while (start < text.length && isBlankAt(text, start)) start++;
  return start;
}

/** Unlike `trim`, this leaves no-break spaces and their like, which are content in YAML. */
export function trimBlanks(text: string): string {
  const start = skipBlanks(text, 0);
  let end = text.length;
  while (end > start && isBlankAt(text, end - 1)) end--;
  return text.slice(start, end);
}

/** Nothing, or only a comment. */
function isComment(trimmed: string): bool {
  return trimmed == "" || trimmed.startsWith("#");
}

/** What may follow a value on its line: nothing, or a blank and then a comment. */
export function isLineEnd(rest: string): bool {
  return isBlankAt(rest, 0) && isComment(trimBlanks(rest));
}

/** A UTF-16 unit that may stand in a document as it is, and that no version of YAML takes for a line break. */
export function isPrintable(code: i32): bool {
  if (code < 0xa0) return code >= 0x20 && code < 0x7f;
  return code != 0x2028 && code != 0x2029 && code != 0xfeff && code < 0xfffe;
}
