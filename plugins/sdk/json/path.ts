import { Cursor, numberOf } from "../cursor";
import { Result } from "../result";
import { JsonType, treeOf } from "./tree";
import { Json } from "./value";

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
  tested: Path | null = null;
  wanted: string = "";
  quoted: bool = false;

  constructor(readonly pick: Pick) {}

  /** For every step but a key: whether it picks that member of an array or object. */
  picks(parent: Json, index: i32): bool {
    if (this.pick == Pick.Every) return true;
    if (!parent.isArray) return false;
    if (this.pick == Pick.Index) return index == this.index;
    const found = this.tested!.first(parent.item(index));
    return this.quoted ? found.is(this.wanted) : found.toString() == this.wanted;
  }

  /** An index just past the end makes its item. One further out would leave a hole. */
  makeItem(parent: Json): void {
    if (this.pick != Pick.Index || (parent.isArray && this.index < parent.length)) return;
    if (parent.push(Json.null()).length <= this.index) throw new Error("a path's index is past the end of its array");
  }
}

/** kubectl's JSONPath, this far: `.a.b`, `['a.b/c']`, `[0]`, `[*]`, `[?(@.type=="Ready")]`. */
export class Path {
  private steps: Step[] = [];

  /** For a path that a user wrote. */
  static parse(text: string): Result<Path> {
    const cursor = new Cursor(text);
    const path = new Path();
    if (path.read(cursor, false) && cursor.done && path.steps.length > 0) return new Result(path);
    const error = `"${text}" is not a path such as .a.b, ['a.b/c'], [0], [*] or [?(@.type=="Ready")]`;
    return new Result(new Path(), error);
  }

  /** For a path in the plugin's own source. */
  static of(text: string): Path {
    const path = Path.parse(text);
    if (!path.ok) throw new Error(path.error);
    return path.value;
  }

  first(root: Json): Json {
    const found = this.walk(root, this.steps.length);
    for (let i = 0; i < found.length; i++) if (found[i].exists) return found[i];
    return found.length == 1 ? found[0] : Json.missing();
  }

  all(root: Json): Json[] {
    return this.walk(root, this.steps.length).filter((value: Json): bool => value.exists);
  }

  /** A missing value removes what the path names. */
  set(root: Json, value: Json): void {
    const parents = this.walk(root, this.steps.length - 1, value.exists);
    for (let p = 0; p < parents.length; p++) {
      const parent = parents[p];
      const step = this.steps[this.steps.length - 1];
      if (step.pick == Pick.Key) {
        parent.set(step.key, value);
        continue;
      }
      if (value.exists) step.makeItem(parent);
      for (let i = parent.length - 1; i >= 0; i--) {
        if (!step.picks(parent, i)) continue;
        if (parent.type == JsonType.Object) parent.set(treeOf(parent).open().at(i).key, value);
        else parent.removeItem(i).insert(i, value);
      }
    }
  }

  /** Keeps missing values, so that writing into one makes it. The empty path of a failed parse leads nowhere. */
  private walk(root: Json, depth: i32, makesItems: bool = false): Json[] {
    let values: Json[] = [];
    if (this.steps.length > 0) values.push(root);
    for (let s = 0; s < depth; s++) {
      const step = this.steps[s];
      const parents = values;
      values = [];
      for (let p = 0; p < parents.length; p++) {
        const parent = parents[p];
        if (makesItems) step.makeItem(parent);
        if (step.pick == Pick.Key) values.push(parent.get(step.key));
        else
          for (let i = 0; i < parent.length; i++)
            if (step.picks(parent, i)) values.push(treeOf(parent).open().at(i).json);
      }
    }
    return values;
  }

  private read(cursor: Cursor, inFilter: bool): bool {
    while (true) {
      let step: Step | null;
      if (cursor.take("[") || cursor.take(".[")) step = Path.readBracket(cursor, inFilter);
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
    else if (!inFilter && cursor.take("?(")) step = Path.readFilter(cursor);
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
    const tested = (step.tested = new Path());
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
