import { stringIs } from "./text";
import { Tree } from "./tree";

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
