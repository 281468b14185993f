// The guest's side of ABI 1. The compiler names an import's module after the file that declares it.
import { PADDING } from "./json/text";
import { Tree } from "./json/tree";
import { Json, jsonOf, treeOf } from "./json/value";
import { utf8, Writer } from "./json/writer";

declare function input(pointer: usize): void;
declare function read(pointer: usize, length: usize): i32;
declare function output(pointer: usize, length: usize): void;
declare function log(level: i32, pointer: usize, length: usize): void;

/** Takes the pending message. */
export function receive(length: i32): Json {
  const start = heap.alloc(length + PADDING);
  input(start);
  return jsonOf(Tree.over(start, start + length));
}

export function ask(query: Json): Json {
  const text = serialise(query);
  return receive(read(text.start, text.length));
}

export function handOver(plan: Json): void {
  const text = serialise(plan);
  output(text.start, text.length);
}

export function writeLog(level: i32, message: string): void {
  const text = utf8(message);
  log(level, text.start, text.length);
}

function serialise(message: Json): Writer {
  const writer = new Writer(128);
  treeOf(message).write(writer);
  return writer;
}
