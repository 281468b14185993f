;; What `pack` links into a reactor in place of WASI. It has no memory of its own, and uses the module's first KiB,
;; which toolchains leave free for null pointers: a count at 8, texts from 16, a reply from 256, and a log line from 320.
(module
  (import "env" "memory" (memory 1))
  (import "env" "abort" (func $abort (param i32 i32 i32 i32)))
  (import "host" "input" (func $input (param i32)))
  (import "host" "read" (func $read (param i32 i32) (result i32)))
  (import "host" "log" (func $log (param i32 i32 i32)))
  (import "module" "reconcile" (func $reconcile (param i32)))

  (data (i32.const 16) "{\"random\":24}")
  (data (i32.const 32) "the program exited: its log says why\00")
  (data (i32.const 96) "the clock was read before a call of pack.set_time\00")

  ;; In nanoseconds. The time is negative until it is set, and Go refuses a monotonic clock that reads 0.
  (global $time (mut i64) (i64.const 0))
  (global $monotonic (mut i64) (i64.const 1))
  (global $lineLength (mut i32) (i32.const 0))
  (global $lineLevel (mut i32) (i32.const 0))

  ;; Called between the start-up and the snapshot.
  (func (export "seal") (param $spare i32)
    (call $flush)
    (i32.store (i32.const 8) (local.get $spare))
    (global.set $time (i64.const -1)))

  (func (export "reconcile") (param $length i32)
    (call $reconcile (local.get $length))
    (call $flush))

  ;; Pages that the memory has, and that the module has not asked for yet.
  (func $spare (result i32) (i32.load (i32.const 8)))

  (func $size (export "memory.size") (result i32)
    (i32.sub (memory.size) (call $spare)))

  ;; A refusal ends the call. Otherwise a program could catch it, and return half of a plan.
  (func (export "memory.grow") (param $pages i32) (result i32)
    (call $size)
    (if (i32.gt_u (local.get $pages) (call $spare))
      (then
        (if (i32.lt_s (memory.grow (i32.sub (local.get $pages) (call $spare))) (i32.const 0)) (then unreachable))
        (i32.store (i32.const 8) (local.get $pages))))
    (i32.store (i32.const 8) (i32.sub (call $spare) (local.get $pages))))

  ;; env.abort takes UTF-16, with its size before it.
  (func $fail (param $text i32) (local $size i32)
    (call $flush)
    (loop $next
      (i32.store16 offset=324 (local.get $size) (i32.load8_u (local.get $text)))
      (local.set $size (i32.add (local.get $size) (i32.const 2)))
      (br_if $next (i32.load8_u (local.tee $text (i32.add (local.get $text) (i32.const 1))))))
    (i32.store (i32.const 320) (local.get $size))
    (call $abort (i32.const 324) (i32.const 0) (i32.const 0) (i32.const 0)))

  (func (export "wasi_snapshot_preview1.proc_exit") (param i32)
    (call $fail (i32.const 32)))

  ;; Output

  (func $flush
    (if (global.get $lineLength) (then (call $log (global.get $lineLevel) (i32.const 320) (global.get $lineLength))))
    (global.set $lineLength (i32.const 0)))

  (func $put (param $byte i32)
    (if (i32.eq (local.get $byte) (i32.const 10)) (then (return (call $flush))))
    (if (i32.eq (global.get $lineLength) (i32.const 704)) (then (call $flush)))
    (i32.store8 offset=320 (global.get $lineLength) (local.get $byte))
    (global.set $lineLength (i32.add (global.get $lineLength) (i32.const 1))))

  ;; Standard output is logged as info, and standard error as warnings: their numbers are those levels'.
  (func (export "wasi_snapshot_preview1.fd_write")
    (param $file i32) (param $parts i32) (param $count i32) (param $written i32) (result i32)
    (local $at i32) (local $total i32)
    (if (i32.gt_u (i32.sub (local.get $file) (i32.const 1)) (i32.const 1)) (then (return (i32.const 8))))
    (global.set $lineLevel (local.get $file))
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $count)))
        (if (i32.lt_u (local.get $at) (i32.load offset=4 (local.get $parts)))
          (then
            (call $put (i32.load8_u (i32.add (i32.load (local.get $parts)) (local.get $at))))
            (local.set $at (i32.add (local.get $at) (i32.const 1)))
            (local.set $total (i32.add (local.get $total) (i32.const 1))))
          (else
            (local.set $at (i32.const 0))
            (local.set $parts (i32.add (local.get $parts) (i32.const 8)))
            (local.set $count (i32.sub (local.get $count) (i32.const 1)))))
        (br $next)))
    (i32.store (local.get $written) (local.get $total))
    (i32.const 0))

  ;; Time

  (func (export "pack.set_time") (param $milliseconds i64)
    (global.set $time (i64.mul (local.get $milliseconds) (i64.const 1000000))))

  ;; The monotonic clock moves when it is read, so that a loop that waits on it ends.
  (func (export "wasi_snapshot_preview1.clock_time_get") (param $clock i32) (param i64) (param $out i32) (result i32)
    (global.set $monotonic (i64.add (global.get $monotonic) (i64.const 1000)))
    (if (i32.and (i32.eqz (local.get $clock)) (i64.lt_s (global.get $time) (i64.const 0)))
      (then (call $fail (i32.const 96))))
    (i64.store (local.get $out) (select (global.get $monotonic) (global.get $time) (local.get $clock)))
    (i32.const 0))

  ;; A sleep is over at once. With no files, the first subscription is always a clock's.
  (func (export "wasi_snapshot_preview1.poll_oneoff")
    (param $subscriptions i32) (param $events i32) (param i32) (param $count i32) (result i32)
    (global.set $monotonic (i64.add (global.get $monotonic) (i64.load offset=24 (local.get $subscriptions))))
    (memory.fill (local.get $events) (i32.const 0) (i32.const 32))
    (i64.store (local.get $events) (i64.load (local.get $subscriptions)))
    (i32.store (local.get $count) (i32.const 1))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.sched_yield") (result i32) (i32.const 0))

  ;; Random bytes

  ;; The value of a digit in the reply {"base64":"…"}, whose digits start at 267.
  (func $digit (param $index i32) (result i32) (local $code i32)
    (local.set $code (i32.load8_u offset=267 (local.get $index)))
    (if (i32.ge_u (local.get $code) (i32.const 97)) (then (return (i32.sub (local.get $code) (i32.const 71)))))
    (if (i32.ge_u (local.get $code) (i32.const 65)) (then (return (i32.sub (local.get $code) (i32.const 65)))))
    (if (i32.ge_u (local.get $code) (i32.const 48)) (then (return (i32.add (local.get $code) (i32.const 4)))))
    (select (i32.const 62) (i32.const 63) (i32.eq (local.get $code) (i32.const 43))))

  ;; Each pair of digits has twelve random bits, of which a byte takes eight. So a reply gives 16 bytes.
  (func (export "wasi_snapshot_preview1.random_get") (param $out i32) (param $length i32) (result i32)
    (local $at i32) (local $pair i32)
    (loop $next
      (if (i32.eq (local.get $at) (local.get $length)) (then (return (i32.const 0))))
      (if (i32.eqz (local.tee $pair (i32.and (i32.shl (local.get $at) (i32.const 1)) (i32.const 31))))
        (then
          (if (i32.gt_u (call $read (i32.const 16) (i32.const 13)) (i32.const 64)) (then unreachable))
          (call $input (i32.const 256))))
      (i32.store8 (i32.add (local.get $out) (local.get $at))
        (i32.or
          (i32.shl (call $digit (local.get $pair)) (i32.const 6))
          (call $digit (i32.add (local.get $pair) (i32.const 1)))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br $next))
    unreachable)

  ;; One empty argument, no environment and no open folder

  (func (export "wasi_snapshot_preview1.args_sizes_get") (param $count i32) (param $size i32) (result i32)
    (i32.store (local.get $count) (i32.const 1))
    (i32.store (local.get $size) (i32.const 1))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.args_get") (param $list i32) (param $text i32) (result i32)
    (i32.store (local.get $list) (local.get $text))
    (i32.store8 (local.get $text) (i32.const 0))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.environ_sizes_get") (param $count i32) (param $size i32) (result i32)
    (i32.store (local.get $count) (i32.const 0))
    (i32.store (local.get $size) (i32.const 0))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.environ_get") (param i32 i32) (result i32) (i32.const 0))

  (func (export "wasi_snapshot_preview1.fd_prestat_get") (param i32 i32) (result i32) (i32.const 8)))
