// What lies under `Json`: a value is a span of text until something inside it is asked for.
import { Members } from "./members";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  readString,
  skipSeparators,
  skipString,
  skipValue,
} from "./text";
import { Json } from "./value";
import { Writer } from "./writer";

export enum JsonType {
  Missing,
  Null,
  Boolean,
  Number,
  String,
  Array,
  Object,
}

/** The hidden half of a `Json`, which is one of these and nothing more. */
@final
export class Tree {
  type: JsonType = JsonType.Missing;
  /** The value's text. It is never changed, so copies share it. Once `members` is set, they say what the value is. */
  start: usize = 0;
  end: usize = 0;
  members: Members | null = null;
  /** The key under which an object holds this value: as a string, or as a span of text with its quotes. */
  name: string | null = null;
  keyStart: usize = 0;
  keyEnd: usize = 0;
  /** For a missing value: where it will go if something is written into it. */
  parent: Tree | null = null;

  static over(start: usize, end: usize): Tree {
    const tree = new Tree();
    tree.type = typeOf(load<u8>(start));
    tree.start = start;
    tree.end = end;
    return tree;
  }

  static empty(type: JsonType): Tree {
    const tree = new Tree();
    tree.type = type;
    tree.members = new Members();
    return tree;
  }

  get json(): Json {
    return changetype<Json>(this);
  }

  get key(): string {
    if (this.name === null) this.name = readString(this.keyStart, this.keyEnd);
    return changetype<string>(this.name);
  }

  /** Splits an array or object into its members, one level deep. */
  open(): Members {
    let members = this.members;
    if (members) return members;
    this.members = members = new Members();
    for (let at = skipSeparators(this.start + 1); at < this.end - 1;) {
      const keyStart = at;
      const keyEnd = this.type == JsonType.Object ? skipString(at) : at;
      at = skipSeparators(keyEnd);
      const member = Tree.over(at, skipValue(at));
      member.keyStart = keyStart;
      member.keyEnd = keyEnd;
      members.insert(members.length, member);
      at = skipSeparators(member.end);
    }
    return members;
  }

  /** The members of an array or object that is about to change. A missing or null value becomes an empty one. */
  openAs(type: JsonType): Members {
    if (this.type == type) return this.open();
    if (this.type > JsonType.Null) {
      throw new Error(
        type == JsonType.Object ? "only an object can be given a key" : "only an array can be given an item",
      );
    }
    const parent = this.parent;
    if (parent) {
      const siblings = parent.openAs(JsonType.Object);
      const index = siblings.find(this.key);
      // Another handle on the same missing place may have filled it first.
      if (index >= 0) this.members = siblings.at(index).openAs(type);
      else siblings.insert(siblings.length, this);
    }
    this.type = type;
    if (!this.members) this.members = new Members();
    return this.open();
  }

  /** Takes `value` itself, not a copy. A missing one removes the key. */
  put(key: string, value: Tree): void {
    if (value.type == JsonType.Missing) {
      this.drop(key);
      return;
    }
    const members = this.openAs(JsonType.Object);
    const index = members.find(key);
    value.name = key;
    if (index < 0) members.insert(members.length, value);
    else members.replace(index, value);
  }

  drop(key: string): void {
    if (this.type != JsonType.Object) return;
    const index = this.open().find(key);
    if (index >= 0) this.open().remove(index);
  }

  copy(): Tree {
    const copy = new Tree();
    copy.type = this.type;
    copy.start = this.start;
    copy.end = this.end;
    const members = this.members;
    if (!members) return copy;
    const copies = (copy.members = new Members());
    for (let i = 0; i < members.length; i++) {
      const member = members.at(i);
      const memberCopy = member.copy();
      memberCopy.name = member.name;
      memberCopy.keyStart = member.keyStart;
      memberCopy.keyEnd = member.keyEnd;
      copies.insert(i, memberCopy);
    }
    return copy;
  }

  write(writer: Writer): void {
    const members = this.members;
    if (!members) {
      writer.bytes(this.start, this.end);
      return;
    }
    const isObject = this.type == JsonType.Object;
    writer.byte(isObject ? OPEN_OBJECT : OPEN_ARRAY);
    for (let i = 0; i < members.length; i++) {
      const member = members.at(i);
      if (i > 0) writer.byte(COMMA);
      if (isObject) {
        if (member.keyStart) writer.bytes(member.keyStart, member.keyEnd);
        else writer.text(member.key, true);
        writer.byte(COLON);
      }
      member.write(writer);
    }
    writer.byte(isObject ? CLOSE_OBJECT : CLOSE_ARRAY);
  }
}

export function treeOf(value: Json): Tree {
  return changetype<Tree>(value);
}

function typeOf(firstByte: u8): JsonType {
  if (firstByte == QUOTE) return JsonType.String;
  if (firstByte == OPEN_OBJECT) return JsonType.Object;
  if (firstByte == OPEN_ARRAY) return JsonType.Array;
  if (firstByte == 0x6e) return JsonType.Null;
  return firstByte > 0x39 ? JsonType.Boolean : JsonType.Number;
}
