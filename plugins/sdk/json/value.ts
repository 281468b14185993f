import { equalTrees, sortedTree } from "./compare";
import { literalTree, toTree } from "./convert";
import { Decimal } from "./decimal";
import { Steps } from "./steps";
import { JsonType, Tree } from "./tree";

/**
 * Any JSON value, or a missing one. Reading never aborts: what is not there is missing, and so is all inside it.
 *
 * What you get is live: `object.get("spec").set("paused", true)` changes `object`, and makes `spec` if need be.
 * What you set is copied: a later change to either side leaves the other alone.
 */
@final
export class Json {
  private constructor() {}

  static object(): Json {
    return jsonOf(Tree.empty(JsonType.Object));
  }

  static array(): Json {
    return jsonOf(Tree.empty(JsonType.Array));
  }

  static null(): Json {
    return jsonOf(literalTree("null"));
  }

  static missing(): Json {
    return jsonOf(new Tree());
  }

  /** From a string, boolean, number, Json, resource, or an array of these. A null reference gives a missing value. */
  static of<T>(value: T): Json {
    return jsonOf(toTree<T>(value));
  }

  get type(): JsonType {
    return treeOf(this).type;
  }

  /** True for every value but a missing one: null exists. */
  get exists(): bool {
    return this.type != JsonType.Missing;
  }

  get isNull(): bool {
    return this.type == JsonType.Null;
  }

  get isBoolean(): bool {
    return this.type == JsonType.Boolean;
  }

  get isNumber(): bool {
    return this.type == JsonType.Number;
  }

  get isString(): bool {
    return this.type == JsonType.String;
  }

  get isArray(): bool {
    return this.type == JsonType.Array;
  }

  get isObject(): bool {
    return this.type == JsonType.Object;
  }

  /** The number of an array's items or an object's keys; otherwise 0. */
  get length(): i32 {
    return treeOf(this).length;
  }

  asString(fallback: string = ""): string {
    return this.isString ? treeOf(this).text : fallback;
  }

  asBool(fallback: bool = false): bool {
    return this.isBoolean ? load<u8>(treeOf(this).start) == 0x74 : fallback;
  }

  /** Exact. The fallback stands in for anything but a whole number that fits. */
  asInt(fallback: i64 = 0): i64 {
    if (!this.isNumber) return fallback;
    const decimal = Decimal.read(treeOf(this).start, treeOf(this).end);
    return decimal.isWhole && decimal.fits ? decimal.truncate() : fallback;
  }

  asFloat(fallback: f64 = 0): f64 {
    return this.isNumber ? Decimal.read(treeOf(this).start, treeOf(this).end).toFloat() : fallback;
  }

  /** The strings in an array. */
  asStrings(): string[] {
    const strings: string[] = [];
    for (let i = 0; i < this.length; i++) if (this.item(i).isString) strings.push(this.item(i).asString());
    return strings;
  }

  /** An object's value for one key, which is taken as it stands: dots and slashes mean nothing. */
  get(key: string): Json {
    return jsonOf(treeOf(this).get(key));
  }

  has(key: string): bool {
    return this.isObject && treeOf(this).open().find(key) >= 0;
  }

  /** An object's keys, in their order. */
  keys(): string[] {
    const keys = new Array<string>(this.isObject ? this.length : 0);
    for (let i = 0; i < keys.length; i++) keys[i] = treeOf(this).open().at(i).key;
    return keys;
  }

  /** Sets a key to a copy of anything that `Json.of` takes. A missing value removes the key. Gives this object. */
  set<T>(key: string, value: T): Json {
    treeOf(this).put(key, toTree<T>(value));
    return this;
  }

  remove(key: string): Json {
    treeOf(this).drop(key);
    return this;
  }

  item(index: i32): Json {
    return this.isArray && <u32>index < <u32>this.length ? jsonOf(treeOf(this).open().at(index)) : Json.missing();
  }

  /** An array's items; otherwise none. */
  items(): Json[] {
    const items = new Array<Json>(this.isArray ? this.length : 0);
    for (let i = 0; i < items.length; i++) items[i] = this.item(i);
    return items;
  }

  /** Appends a copy. A missing value adds nothing. Gives this array. */
  push<T>(value: T): Json {
    return this.insert<T>(this.length, value);
  }

  /** Inserts a copy before `index`, which runs from 0 to `length`. */
  insert<T>(index: i32, value: T): Json {
    treeOf(this).insert(index, toTree<T>(value));
    return this;
  }

  removeItem(index: i32): Json {
    if (this.item(index).exists) treeOf(this).open().remove(index);
    return this;
  }

  /** The first value at a path such as `.status.conditions[?(@.type=="Ready")].status`. A malformed path aborts. */
  at(path: string): Json {
    return jsonOf(Steps.of(path).first(treeOf(this)));
  }

  /** Every value at a path such as `.spec.containers[*].image`. */
  all(path: string): Json[] {
    return changetype<Json[]>(Steps.of(path).all(treeOf(this)));
  }

  /** Sets every place that the path names, making the objects and the next array items on the way. */
  setAt<T>(path: string, value: T): Json {
    Steps.of(path).set(treeOf(this), toTree<T>(value));
    return this;
  }

  removeAt(path: string): Json {
    return this.setAt(path, Json.missing());
  }

  copy(): Json {
    return jsonOf(treeOf(this).copy());
  }

  /** @internal */
  copyOfTree(): Tree {
    return treeOf(this).copy();
  }

  /** Whether this is that string. Cheaper than `asString`, and false for a missing value even against "". */
  is(text: string): bool {
    return treeOf(this).is(text);
  }

  /** Deep equality, whatever the order of keys or the spelling of numbers and strings. */
  equals(other: Json): bool {
    return equalTrees(treeOf(this), treeOf(other));
  }

  /** A copy with the keys in order at every depth: the form to hash. */
  sorted(): Json {
    return jsonOf(sortedTree(treeOf(this)));
  }

  /** JSON text; "" for a missing value. */
  toString(): string {
    return treeOf(this).toString();
  }
}

export function treeOf(value: Json): Tree {
  return changetype<Tree>(value);
}

export function jsonOf(tree: Tree): Json {
  return changetype<Json>(tree);
}
