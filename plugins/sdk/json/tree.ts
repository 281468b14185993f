// What lies under `Json`: a value is a span of text until something inside it is asked for.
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
  stringIs,
} from "./text";
import { Writer } from "./writer";

/** What a `Json` is. `Missing` is for a key or an item that is not there. */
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

  get exists(): bool {
    return this.type != JsonType.Missing;
  }

  get length(): i32 {
    return this.type >= JsonType.Array ? this.open().length : 0;
  }

  get key(): string {
    if (this.name === null) this.name = readString(this.keyStart, this.keyEnd);
    return changetype<string>(this.name);
  }

  /** Only for a string. */
  get text(): string {
    return readString(this.start, this.end);
  }

  is(text: string): bool {
    return this.type == JsonType.String && stringIs(this.start, this.end, text);
  }

  get(key: string): Tree {
    const index = this.type == JsonType.Object ? this.open().find(key) : -1;
    if (index >= 0) return this.open().at(index);
    const missing = new Tree();
    missing.parent = this;
    missing.name = key;
    return missing;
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

  /** Takes `item` itself. A missing one adds nothing. */
  insert(index: i32, item: Tree): void {
    if (<u32>index > <u32>this.length) throw new RangeError("cannot insert outside the array");
    if (item.exists) this.openAs(JsonType.Array).insert(index, item);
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

  toString(): string {
    const writer = new Writer(64);
    this.write(writer);
    return writer.toString();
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

function typeOf(firstByte: u8): JsonType {
  if (firstByte == QUOTE) return JsonType.String;
  if (firstByte == OPEN_OBJECT) return JsonType.Object;
  if (firstByte == OPEN_ARRAY) return JsonType.Array;
  if (firstByte == 0x6e) return JsonType.Null;
  return firstByte > 0x39 ? JsonType.Boolean : JsonType.Number;
}

const MOST_SCANNED = 64;

/** Like an array of trees, at half the allocations. Callers keep within its bounds. */
@final
export class Members {
  length: i32 = 0;
  private capacity: i32 = 0;
  private slots: usize = 0;
  /** In a large object: from a key's hash to the place at which to start looking. Removals move members only down. */
  private hints: Map<u32, i32> | null = null;
  /** How many of the first members have a hint. */
  private hinted: i32 = 0;

  at(index: i32): Tree {
    return load<Tree>(this.slot(index));
  }

  replace(index: i32, member: Tree): void {
    store<Tree>(this.slot(index), member);
  }

  insert(index: i32, member: Tree): void {
    if (this.length == this.capacity) {
      this.capacity = max(this.capacity << 1, 7);
      const size = <usize>this.capacity * sizeof<usize>();
      this.slots = this.slots ? heap.realloc(this.slots, size) : heap.alloc(size);
    }
    for (let i = this.length++; i > index; i--) this.replace(i, this.at(i - 1));
    this.replace(index, member);
  }

  remove(index: i32): void {
    this.length--;
    if (index < this.hinted) this.hinted--;
    for (let i = index; i < this.length; i++) this.replace(i, this.at(i + 1));
  }

  find(key: string): i32 {
    let index = this.length > MOST_SCANNED ? this.hintFor(key) : this.length - 1;
    if (index < 0) return -1;
    for (let tried = 0; tried < this.length; tried++, index--) {
      if (index < 0) index = this.length - 1;
      const member = this.at(index);
      const name = member.name;
      if (name !== null ? name == key : stringIs(member.keyStart, member.keyEnd, key)) return index;
    }
    return -1;
  }

  /** -1 if no member has ever had a key like it. */
  private hintFor(key: string): i32 {
    let hints = this.hints;
    if (!hints) this.hints = hints = new Map<u32, i32>();
    for (; this.hinted < this.length; this.hinted++) hints.set(hashOf(this.at(this.hinted).key), this.hinted);
    const hash = hashOf(key);
    return hints.has(hash) ? min(hints.get(hash), this.length - 1) : -1;
  }

  private slot(index: i32): usize {
    return this.slots + <usize>index * sizeof<usize>();
  }
}

/** FNV-1a. */
function hashOf(key: string): u32 {
  let hash: u32 = 0x811c9dc5;
  for (let i = 0; i < key.length; i++) hash = (hash ^ key.charCodeAt(i)) * 0x01000193;
  return hash;
}
