import { Result } from "../result";
import { toTree } from "./convert";
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  hexValue,
  isDigit,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  readString,
} from "./text";
import { JsonType, Tree } from "./tree";
import { Json, jsonOf } from "./value";

// Deeper text could overflow the stack, which no plugin can recover from.
const DEEPEST = 1000;

/** Parses text that may be anything, up to 1,000 levels deep. Of two equal keys the last wins, as in JavaScript. */
export function parseJson(text: string): Result<Json> {
  const parser = new Parser(text);
  const tree = parser.document();
  return tree ? new Result(jsonOf(tree)) : new Result(Json.missing(), parser.error);
}

class Parser {
  error: string = "";
  private start: usize;
  private end: usize;
  private at: usize;

  constructor(text: string) {
    // The closing zero is part of no token, so every loop stops there.
    const bytes = String.UTF8.encode(text + "\0");
    this.start = changetype<usize>(bytes);
    this.at = changetype<usize>(bytes);
    this.end = changetype<usize>(bytes) + bytes.byteLength - 1;
  }

  document(): Tree | null {
    const tree = this.value(0);
    return !tree || this.at == this.end ? tree : this.expected("the end");
  }

  private get next(): i32 {
    return load<u8>(this.at);
  }

  private value(depth: i32): Tree | null {
    this.skipSpace();
    let tree: Tree | null;
    if (this.take(OPEN_OBJECT)) tree = this.container(JsonType.Object, depth + 1);
    else if (this.take(OPEN_ARRAY)) tree = this.container(JsonType.Array, depth + 1);
    else if (this.next == QUOTE) tree = this.string();
    else tree = this.scalar();
    this.skipSpace();
    return tree;
  }

  private container(type: JsonType, depth: i32): Tree | null {
    if (depth > DEEPEST) return this.expected("no more than 1000 levels");
    const isObject = type == JsonType.Object;
    const close = isObject ? CLOSE_OBJECT : CLOSE_ARRAY;
    const tree = Tree.empty(type);
    this.skipSpace();
    if (this.take(close)) return tree;
    do {
      const key = isObject ? this.key() : null;
      if (isObject && !key) return null;
      const member = this.value(depth);
      if (!member) return null;
      if (key) tree.put(key.text, member);
      else tree.open().insert(tree.open().length, member);
    } while (this.take(COMMA));
    return this.take(close) ? tree : this.expected(isObject ? '"," or "}"' : '"," or "]"');
  }

  private key(): Tree | null {
    this.skipSpace();
    const key = this.next == QUOTE ? this.string() : this.expected("a key in double quotes");
    this.skipSpace();
    return !key || this.take(COLON) ? key : this.expected('":"');
  }

  private string(): Tree | null {
    const start = this.at++;
    // Half of a surrogate pair begins with 0xED here, and has to be written again as an escape.
    let mayBeUnpaired = false;
    while (this.next >= 0x20) {
      if (this.take(QUOTE)) return mayBeUnpaired ? toTree(readString(start, this.at)) : Tree.over(start, this.at);
      if (this.next == 0xed) mayBeUnpaired = true;
      if (!this.take(BACKSLASH)) this.at++;
      else if (!this.escape()) return this.expected("a valid escape");
    }
    return this.expected("a closing quote");
  }

  private escape(): bool {
    if (this.take(0x75)) {
      for (let i = 0; i < 4; i++, this.at++) if (hexValue(this.next) < 0) return false;
      return true;
    }
    for (let i = 0; i < 8; i++) if (this.take('"\\/bfnrt'.charCodeAt(i))) return true;
    return false;
  }

  private scalar(): Tree | null {
    const start = this.at;
    if (this.word("true") || this.word("false") || this.word("null")) return Tree.over(start, this.at);
    if (!this.take(MINUS) && !isDigit(this.next)) return this.expected("a value");
    if (!this.take(0x30) && !this.digits()) return this.expected("a digit");
    if (this.take(0x2e) && !this.digits()) return this.expected("a digit");
    if (this.take(0x65) || this.take(0x45)) {
      if (!this.take(0x2b)) this.take(MINUS);
      if (!this.digits()) return this.expected("a digit");
    }
    return Tree.over(start, this.at);
  }

  private word(word: string): bool {
    for (let i = 0; i < word.length; i++) if (<i32>load<u8>(this.at + i) != word.charCodeAt(i)) return false;
    this.at += word.length;
    return true;
  }

  private digits(): bool {
    const start = this.at;
    while (isDigit(this.next)) this.at++;
    return this.at > start;
  }

  private take(byte: i32): bool {
    if (this.next != byte) return false;
    this.at++;
    return true;
  }

  private skipSpace(): void {
    while (this.next == 0x20 || this.next == 0x0a || this.next == 0x0d || this.next == 0x09) this.at++;
  }

  private expected(what: string): Tree | null {
    this.error = `invalid JSON: expected ${what} at byte ${Json.of(<i32>(this.at - this.start)).toString()}`;
    return null;
  }
}
