import { Result } from "../result";
import { notAPath, Steps } from "./steps";
import { Json, jsonOf, treeOf } from "./value";

/** kubectl's JSONPath, this far: `.a.b`, `['a.b/c']`, `[0]`, `[*]`, `[?(@.type=="Ready")]`. */
export class Path {
  private constructor(private steps: Steps) {}

  /** For a path that a user wrote. */
  static parse(text: string): Result<Path> {
    const steps = Steps.parse(text);
    return steps ? new Result(new Path(steps)) : new Result(new Path(new Steps()), notAPath(text));
  }

  /** For a path in the plugin's own source. */
  static of(text: string): Path {
    return new Path(Steps.of(text));
  }

  first(root: Json): Json {
    return jsonOf(this.steps.first(treeOf(root)));
  }

  all(root: Json): Json[] {
    return changetype<Json[]>(this.steps.all(treeOf(root)));
  }

  /** A missing value removes what the path names. */
  set(root: Json, value: Json): void {
    this.steps.set(treeOf(root), treeOf(value));
  }
}
