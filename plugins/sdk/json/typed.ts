// Arrays and maps for generated classes. T is string, bool, i64, f64, Json or a View.
import { Json } from "./value";
import { View } from "./view";

/** An array in a generated class. */
export class ListOf<T> extends View {
  constructor(json: Json = Json.array()) {
    super(json);
  }

  get length(): i32 {
    return this.json.isArray ? this.json.length : 0;
  }

  item(index: i32): T {
    return read<T>(this.json.item(index));
  }

  push(value: T): void {
    this.json.push<T>(value);
  }

  toArray(): T[] {
    const items = new Array<T>(this.length);
    for (let i = 0; i < items.length; i++) items[i] = this.item(i);
    return items;
  }
}

/** A map in a generated class. */
export class MapOf<T> extends View {
  keys(): string[] {
    return this.json.keys();
  }

  value(key: string): T {
    return read<T>(this.json.get(key));
  }

  put(key: string, value: T): void {
    this.json.set<T>(key, value);
  }
}

function read<T>(json: Json): T {
  if (isString<T>()) return changetype<T>(json.asString());
  else if (isBoolean<T>()) return <T>json.asBool();
  else if (isInteger<T>()) return <T>json.asInt();
  else if (isFloat<T>()) return <T>json.asFloat();
  else if (idof<T>() == idof<Json>()) return changetype<T>(json);
  else return instantiate<T>(json);
}
