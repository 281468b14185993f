import { Cursor, numberOf } from "../cursor";
import { literalTree } from "./convert";
import { JsonType, Tree } from "./tree";

enum Pick {
  Key,
  Index,
  Every,
  Filter,
}

class Step {
  key: string = "";
  index: i32 = 0;
  /** A filter keeps the items whose `tested` path leads to `wanted`. */
  tested: Steps | null = null;
  wanted: string = "";
  quoted: bool = false;

  constructor(readonly pick: Pick) {}

  /** For every step but a key: whether it picks that member of an array or object. */
  picks(parent: Tree, index: i32): bool {
    if (this.pick == Pick.Every) return true;
    if (parent.type != JsonType.Array) return false;
    if (this.pick == Pick.Index) return index == this.index;
    const found = this.tested!.first(parent.open().at(index));
    return this.quoted ? found.is(this.wanted) : found.toString() == this.wanted;
  }

  /** An index just past the end makes its item. One further out would leave a hole. */
  makeItem(parent: Tree): void {
    if (this.pick != Pick.Index || (parent.type == JsonType.Array && this.index < parent.length)) return;
    parent.insert(parent.length, literalTree("null"));
    if (parent.length <= this.index) throw new Error("a path's index is past the end of its array");
  }
}

/** A parsed path. */
export class Steps {
  private steps: Step[] = [];

  static parse(text: string): Steps | null {
    const cursor = new Cursor(text);
    const path = new Steps();
    return path.read(cursor, false) && cursor.done && path.steps.length > 0 ? path : null;
  }

  static of(text: string): Steps {
    const path = Steps.parse(text);
    if (!path) throw new Error(notAPath(text));
    return path;
  }

  first(root: Tree): Tree {
    const found = this.walk(root, this.steps.length);
    for (let i = 0; i < found.length; i++) if (found[i].exists) return found[i];
    return found.length == 1 ? found[0] : new Tree();
  }

  all(root: Tree): Tree[] {
    return this.walk(root, this.steps.length).filter((value: Tree): bool => value.exists);
  }

  /** A missing value removes what the path names. */
  set(root: Tree, value: Tree): void {
    const parents = this.walk(root, this.steps.length - 1, value.exists);
    for (let p = 0; p < parents.length; p++) {
      const parent = parents[p];
      const step = this.steps[this.steps.length - 1];
      if (step.pick == Pick.Key) {
        parent.put(step.key, value.copy());
        continue;
      }
      if (value.exists) step.makeItem(parent);
      for (let i = parent.length - 1; i >= 0; i--) {
        if (!step.picks(parent, i)) continue;
        if (parent.type == JsonType.Object) parent.put(parent.open().at(i).key, value.copy());
        else if (value.exists) parent.open().replace(i, value.copy());
        else parent.open().remove(i);
      }
    }
  }

  /** Keeps missing values, so that writing into one makes it. The empty path of a failed parse leads nowhere. */
  private walk(root: Tree, depth: i32, makesItems: bool = false): Tree[] {
    let values: Tree[] = [];
    if (this.steps.length > 0) values.push(root);
    for (let s = 0; s < depth; s++) {
      const step = this.steps[s];
      const parents = values;
      values = [];
      for (let p = 0; p < parents.length; p++) {
        const parent = parents[p];
        if (makesItems) step.makeItem(parent);
        if (step.pick == Pick.Key) values.push(parent.get(step.key));
        else for (let i = 0; i < parent.length; i++) if (step.picks(parent, i)) values.push(parent.open().at(i));
      }
    }
    return values;
  }

  private read(cursor: Cursor, inFilter: bool): bool {
    while (true) {
      let step: Step | null;
      if (cursor.take("[") || cursor.take(".[")) step = Steps.readBracket(cursor, inFilter);
      else if (cursor.take(".")) step = keyStep(readEscaped(cursor, "\\.[]()'\"=!<>*{}, "));
      else return true;
      if (!step) return false;
      this.steps.push(step);
    }
  }

  private static readBracket(cursor: Cursor, inFilter: bool): Step | null {
    let step: Step | null = new Step(Pick.Key);
    const key = readQuoted(cursor);
    if (key !== null) step.key = key;
    else if (cursor.take("*")) step = new Step(Pick.Every);
    else if (!inFilter && cursor.take("?(")) step = Steps.readFilter(cursor);
    else {
      const digits = cursor.digits();
      if (digits.length == 0 || digits.length > 9) return null;
      step = new Step(Pick.Index);
      step.index = numberOf(digits);
    }
    return cursor.take("]") ? step : null;
  }

  private static readFilter(cursor: Cursor): Step | null {
    const step = new Step(Pick.Filter);
    cursor.skipSpaces();
    if (!cursor.take("@")) return null;
    const tested = (step.tested = new Steps());
    if (!tested.read(cursor, true) || tested.steps.length == 0) return null;
    cursor.skipSpaces();
    if (!cursor.take("==")) return null;
    cursor.skipSpaces();
    const text = readQuoted(cursor);
    step.quoted = text !== null;
    step.wanted = text !== null ? text : cursor.until(") ");
    cursor.skipSpaces();
    return (step.quoted || step.wanted.length > 0) && cursor.take(")") ? step : null;
  }
}

export function notAPath(text: string): string {
  return `"${text}" is not a path such as .a.b, ['a.b/c'], [0], [*] or [?(@.type=="Ready")]`;
}

/** `stops` holds a backslash, which makes the next character an ordinary one. */
function readEscaped(cursor: Cursor, stops: string): string {
  let text = cursor.until(stops);
  while (cursor.position + 1 < cursor.text.length && cursor.take("\\")) {
    text += cursor.since(cursor.position++) + cursor.until(stops);
  }
  return text;
}

function keyStep(key: string): Step | null {
  if (key.length == 0) return null;
  const step = new Step(Pick.Key);
  step.key = key;
  return step;
}

/** An unclosed quote takes the rest of the text, so that the caller finds no bracket after it. */
function readQuoted(cursor: Cursor): string | null {
  const quote = cursor.take("'") ? "'" : cursor.take('"') ? '"' : "";
  if (quote.length == 0) return null;
  const text = readEscaped(cursor, "\\" + quote);
  cursor.take(quote);
  return text;
}
