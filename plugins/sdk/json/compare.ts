import { toTree } from "./convert";
import { Decimal } from "./decimal";
import { hasUsualEscapes, sameBytes } from "./text";
import { JsonType, Tree } from "./tree";

export function equalTrees(left: Tree, right: Tree): bool {
  const type = left.type;
  if (type != right.type) return false;
  if (!left.members && !right.members && sameBytes(left.start, left.end, right.start, right.end)) return true;
  if (type == JsonType.String) return left.is(right.text);
  if (type == JsonType.Number) return Decimal.read(left.start, left.end).equals(Decimal.read(right.start, right.end));
  if (type < JsonType.Array) return false;
  const members = left.open();
  if (members.length != right.open().length) return false;
  for (let i = 0; i < members.length; i++) {
    const member = members.at(i);
    const other = type == JsonType.Array ? right.open().at(i) : right.get(member.key);
    if (!equalTrees(member, other)) return false;
  }
  return true;
}

/** The order in which Go, and so Kubernetes, writes keys. It differs from `<` for characters beyond U+FFFF. */
function compareAsUtf8(left: string, right: string): i32 {
  let i = 0;
  while (i < left.length && left.charCodeAt(i) == right.charCodeAt(i)) i++;
  return left.codePointAt(i) - right.codePointAt(i);
}

/** A string with unusual escapes is written afresh, so that two spellings of one string give one text. */
export function sortedTree(tree: Tree): Tree {
  if (tree.type == JsonType.String && !hasUsualEscapes(tree.start, tree.end)) return toTree(tree.text);
  if (tree.type < JsonType.Array) return tree.copy();
  const members = new Array<Tree>(tree.open().length);
  for (let i = 0; i < members.length; i++) members[i] = tree.open().at(i);
  const isObject = tree.type == JsonType.Object;
  if (isObject) members.sort((a: Tree, b: Tree): i32 => compareAsUtf8(a.key, b.key));
  const sorted = Tree.empty(tree.type);
  for (let i = 0; i < members.length; i++) {
    const member = sortedTree(members[i]);
    if (isObject) member.name = members[i].key;
    sorted.open().insert(i, member);
  }
  return sorted;
}
