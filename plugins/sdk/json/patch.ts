import { Result } from "../result";
import { follow, indexOf, tokensOf } from "./pointer";
import { Json } from "./value";

/**
 * RFC 6902, on a copy: all of the operations or none. With `negativeIndices`, -1 names an array's last item (for
 * `add`, the place after it), as Kubernetes' own library allows. A `test` for null passes on a missing value.
 */
export function applyJsonPatch(document: Json, operations: Json, negativeIndices: bool = false): Result<Json> {
  if (!operations.isArray) return new Result(Json.missing(), "a JSON patch must be an array of operations");
  const patcher = new Patcher(document.copy(), negativeIndices);
  for (let i = 0; i < operations.length; i++) {
    const operation = operations.item(i);
    const error = patcher.apply(operation);
    if (error.length == 0) continue;
    const summary = `${operation.get("op").asString("?")} ${operation.get("path").asString("?")}`;
    return new Result(Json.missing(), `operation ${Json.of(i).toString()} (${summary}): ${error}`);
  }
  return new Result(patcher.root);
}

/** RFC 7386, on a copy: objects merge, null removes a key, and all else replaces. A missing patch changes nothing. */
export function applyMergePatch(document: Json, patch: Json): Json {
  if (!patch.exists) return document.copy();
  if (!patch.isObject) return patch.copy();
  const merged = document.isObject ? document.copy() : Json.object();
  const keys = patch.keys();
  for (let i = 0; i < keys.length; i++) {
    const change = patch.get(keys[i]);
    if (change.isNull) merged.remove(keys[i]);
    else merged.set(keys[i], applyMergePatch(merged.get(keys[i]), change));
  }
  return merged;
}

/** Each method gives what went wrong, or "". */
class Patcher {
  constructor(
    public root: Json,
    private negativeIndices: bool,
  ) {}

  apply(operation: Json): string {
    const op = operation.get("op").asString();
    const path = pointerIn(operation, "path");
    if (!path) return '"path" must be a JSON pointer';
    if (op == "move" || op == "copy") return this.transfer(pointerIn(operation, "from"), path, op == "move");
    if (op != "add" && op != "remove" && op != "replace" && op != "test") return "unknown op";
    const value = op == "remove" ? Json.missing() : operation.get("value");
    if (op != "remove" && !value.exists) return '"value" is required';
    if (op == "add") return this.put(path, value, true);
    const present = this.find(path, path.length);
    // To the API server, too, a test for null passes on a missing value.
    if (op == "test" && value.isNull && !present.exists) return "";
    if (!present.exists) return "the path does not exist";
    if (op == "test") return present.equals(value) ? "" : "the value differs";
    return this.put(path, value, false);
  }

  private transfer(from: string[] | null, path: string[], move: bool): string {
    if (!from) return '"from" must be a JSON pointer';
    const value = this.find(from, from.length);
    if (!value.exists) return '"from" does not exist';
    if (move) {
      let shared = 0;
      while (shared < min(from.length, path.length) && from[shared] == path[shared]) shared++;
      if (shared == from.length) return shared == path.length ? "" : "a value cannot move into itself";
      this.put(from, Json.missing(), false);
    }
    return this.put(path, value, true);
  }

  /** Adds, replaces or, given a missing value, removes. */
  private put(path: string[], value: Json, adding: bool): string {
    if (path.length == 0) {
      if (!value.exists) return "the whole document cannot be removed";
      this.root = value.copy();
      return "";
    }
    const parent = this.find(path, path.length - 1);
    const token = path[path.length - 1];
    if (parent.isObject) parent.set(token, value);
    else if (parent.isArray) {
      const places = parent.length + <i32>adding;
      const index = token == "-" ? parent.length : indexOf(token, places, this.negativeIndices);
      if (index < 0) return "the array has no such index";
      if (!adding) parent.removeItem(index);
      parent.insert(index, value);
    } else return "the path's parent is not an object or an array";
    return "";
  }

  private find(path: string[], count: i32): Json {
    return follow(this.root, path, count, this.negativeIndices);
  }
}

function pointerIn(operation: Json, key: string): string[] | null {
  return operation.get(key).isString ? tokensOf(operation.get(key).asString()) : null;
}
