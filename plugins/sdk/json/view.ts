import { Tree } from "./tree";
import { Json } from "./value";

/** A typed window on a Json value. It has no data of its own, so fields that it does not know survive. */
export class View {
  constructor(readonly json: Json = Json.object()) {}

  get exists(): bool {
    return this.json.exists;
  }

  get(key: string): Json {
    return this.json.get(key);
  }

  has(key: string): bool {
    return this.json.has(key);
  }

  remove(key: string): void {
    this.json.remove(key);
  }

  set<T>(key: string, value: T): void {
    this.json.set<T>(key, value);
  }

  at(path: string): Json {
    return this.json.at(path);
  }

  all(path: string): Json[] {
    return this.json.all(path);
  }

  setAt<T>(path: string, value: T): void {
    this.json.setAt<T>(path, value);
  }

  removeAt(path: string): void {
    this.json.removeAt(path);
  }

  /** @internal */
  copyOfTree(): Tree {
    return this.json.copyOfTree();
  }

  toString(): string {
    return this.json.toString();
  }
}
