// Modules that several suites share. Each keeps its request at 1024.
import { data, plugin } from "../support/wat.js";

export const limits = { memoryBytes: 4 * 1024 * 1024, timeMs: 30_000 };
export const SPIN = "(loop (br 0))";

const TAKE_REQUEST = "(call $input (i32.const 1024))";
const GIVE_REQUEST = "(call $output (i32.const 1024) (local.get $length))";

/** Its plan is its request. */
export const echo = plugin(`${TAKE_REQUEST} ${GIVE_REQUEST}`);

/** Like `echo`, but a request that begins with "!" runs `body` first. */
export function onBang(body) {
  return plugin(
    `${TAKE_REQUEST} (if (i32.eq (i32.load8_u (i32.const 1024)) (i32.const 33)) (then ${body})) ${GIVE_REQUEST}`,
  );
}

/** Asks "shared", then asks its request, logs the first reply, and gives the two replies joined. */
export const joiner = plugin(
  `(local $first i32) (local $second i32)
   ${TAKE_REQUEST}
   (local.set $first (call $read (i32.const 0) (i32.const 6)))
   (drop (memory.grow (i32.shr_u (local.get $first) (i32.const 16))))
   (call $input (i32.const 8192))
   (call $log (i32.const 1) (i32.const 8192) (local.get $first))
   (local.set $second (call $read (i32.const 1024) (local.get $length)))
   (call $input (i32.add (i32.const 8192) (local.get $first)))
   (call $output (i32.const 8192) (i32.add (local.get $first) (local.get $second)))`,
  data(0, "shared"),
);

export function call(guest, request = "{}", read = () => "{}") {
  return guest.call({ request, read });
}
