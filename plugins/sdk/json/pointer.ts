import { Cursor, numberOf } from "../cursor";
import { Json } from "./value";

/** The value at an RFC 6901 pointer such as `/spec/containers/0`. Missing if there is none, or it is no pointer. */
export function atPointer(root: Json, pointer: string): Json {
  const tokens = tokensOf(pointer);
  return tokens ? follow(root, tokens, tokens.length, false) : Json.missing();
}

/** A key as one token of a pointer: `a/b` becomes `a~1b`. */
export function escapePointer(key: string): string {
  return key.split("~").join("~0").split("/").join("~1");
}

/** Null for text that is no pointer. */
export function tokensOf(pointer: string): string[] | null {
  const cursor = new Cursor(pointer);
  const tokens: string[] = [];
  while (cursor.take("/")) {
    let token = cursor.until("/~");
    while (cursor.take("~")) {
      if (cursor.take("0")) token += "~";
      else if (cursor.take("1")) token += "/";
      else return null;
      token += cursor.until("/~");
    }
    tokens.push(token);
  }
  return cursor.done ? tokens : null;
}

/** Follows the first `count` tokens. */
export function follow(root: Json, tokens: string[], count: i32, negativeIndices: bool): Json {
  let value = root;
  for (let i = 0; i < count; i++) {
    value = value.isArray ? value.item(indexOf(tokens[i], value.length, negativeIndices)) : value.get(tokens[i]);
  }
  return value;
}

/** Which of `places` places a token names, or -1. */
export function indexOf(token: string, places: i32, negativeIndices: bool): i32 {
  const cursor = new Cursor(token);
  const fromEnd = negativeIndices && cursor.take("-");
  const digits = cursor.digits();
  if (!cursor.done || digits.length == 0 || digits.length > 9) return -1;
  if (digits.length > 1 && digits.charCodeAt(0) == 0x30) return -1;
  const index = fromEnd ? places - numberOf(digits) : numberOf(digits);
  return index >= 0 && index < places ? index : -1;
}
