import { JsonType, Tree } from "./tree";
import { utf8, Writer } from "./writer";

/** No host offers this import. The build finds the calls that lead to it, and so can name the author's line. */
declare function unsupportedValue(): void;

/** A new tree that shares nothing changeable with `value`. The compiler keeps only the branch for T. */
export function toTree<T>(value: T): Tree {
  if (isNullable<T>()) {
    if (changetype<usize>(value) == 0) return new Tree();
  }
  // The compiler types a bare `null` as a usize, which would be written as 0.
  if (isInteger<T>() && !isSigned<T>()) {
    if (!value && nameof<T>() == "usize") return literalTree("null");
  }
  if (isString<T>()) return stringTree(changetype<string>(value));
  else if (isBoolean<T>()) return literalTree(value ? "true" : "false");
  else if (isInteger<T>()) return integerTree(<u64>value, isSigned<T>() && <i64>value < 0);
  else if (isFloat<T>()) return floatTree(<f64>value);
  else if (isArray<T>()) return arrayTree(changetype<valueof<T>[]>(value));
  // A Json or a View.
  else if (isDefined(changetype<nonnull<T>>(value).copyOfTree)) return changetype<nonnull<T>>(value).copyOfTree();
  unsupportedValue();
  return new Tree();
}

/** `text` is valid JSON with no space around it. */
export function literalTree(text: string): Tree {
  return writtenTree(utf8(text));
}

function writtenTree(writer: Writer): Tree {
  return Tree.over(writer.start, writer.end);
}

function stringTree(text: string): Tree {
  const writer = new Writer(text.length + 2);
  writer.text(text, true);
  return writtenTree(writer);
}

function integerTree(bits: u64, negative: bool): Tree {
  const writer = new Writer(20);
  writer.integer(negative ? 0 - bits : bits, negative);
  return writtenTree(writer);
}

function floatTree(value: f64): Tree {
  if (!isFinite(value)) return literalTree("null");
  const text = value.toString();
  // AssemblyScript prints 3 as "3.0", which an integer field would refuse.
  return literalTree(text.endsWith(".0") ? text.substring(0, text.length - 2) : text);
}

function arrayTree<T>(values: T[]): Tree {
  const array = Tree.empty(JsonType.Array);
  for (let i = 0; i < values.length; i++) array.insert(array.length, toTree<T>(values[i]));
  return array;
}
