// Small modules written in WebAssembly text.
import loadWabt from "wabt";

const wabt = await loadWabt();
const FEATURES = { exceptions: true, threads: true, multi_memory: true, tail_call: true };

export function wat(text) {
  const module = wabt.parseWat("test.wat", text, FEATURES);
  try {
    return module.toBinary({ write_debug_names: true }).buffer;
  } finally {
    module.destroy();
  }
}

/** A data segment that holds `text` as UTF-8. */
export function data(offset, text) {
  return `(data (i32.const ${offset}) "${Buffer.from(text).toString("hex").replace(/../g, "\\$&")}")`;
}

/** A module with all of the ABI's imports, whose `reconcile` has this body and the parameter `$length`. */
export function plugin(body, declarations = "") {
  return wat(`(module
    (import "env" "memory" (memory 1))
    (import "env" "abort" (func $abort (param i32 i32 i32 i32)))
    (import "host" "input" (func $input (param i32)))
    (import "host" "read" (func $read (param i32 i32) (result i32)))
    (import "host" "output" (func $output (param i32 i32)))
    (import "host" "log" (func $log (param i32 i32 i32)))
    ${declarations}
    (func $reconcile (export "reconcile") (param $length i32) ${body}))`);
}

/** A module that asks these queries in order, and then gives this plan whatever the replies were. */
export function scripted(plan, queries = []) {
  const texts = [...queries, plan].map((item) => (typeof item === "string" ? item : JSON.stringify(item)));
  let offset = 0;
  const places = texts.map((text) => {
    const place = { segment: data(offset, text), span: `(i32.const ${offset}) (i32.const ${Buffer.byteLength(text)})` };
    offset += Buffer.byteLength(text);
    return place;
  });
  const reads = places.slice(0, -1).map(({ span }) => `(drop (call $read ${span}))`);
  return plugin(
    `${reads.join(" ")} (call $output ${places.at(-1).span})`,
    places.map(({ segment }) => segment).join(" "),
  );
}
