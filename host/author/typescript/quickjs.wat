;; Makes a reactor of QuickJS: `_initialize` runs the program whose bytecode is the pending message. That program
;; reaches ABI 1 through one global function, which plugins/sdk-typescript/runtime/host.ts describes.
;; A value is a pointer to a JSValue, which its holder must free.
(module
  (import "env" "memory" (memory 1))
  (import "env" "abort" (func $abort (param i32 i32 i32 i32)))
  (import "host" "input" (func $input (param i32)))
  (import "host" "read" (func $read (param i32 i32) (result i32)))
  (import "host" "output" (func $output (param i32 i32)))
  (import "host" "log" (func $log (param i32 i32 i32)))
  (import "pack" "set_time" (func $setTime (param i64)))
  (import "module" "_initialize" (func $initializeLibc))
  (import "module" "malloc" (func $malloc (param i32) (result i32)))
  (import "module" "free" (func $free (param i32)))
  (import "module" "JS_ParseJSON" (func $parseJson (param i32 i32 i32 i32) (result i64)))
  (import "module" "qjs_init" (func $newRuntime (result i32)))
  (import "module" "qjs_get_context_ptr" (func $context (result i32)))
  (import "module" "qjs_set_max_stack_size" (func $limitStack (param i32)))
  (import "module" "qjs_set_promise_rejection_handler" (func $trackRejections (param i32)))
  (import "module" "qjs_run_gc" (func $collect))
  (import "module" "qjs_get_allocated_size" (func $allocated (result i32)))
  (import "module" "qjs_set_gc_threshold" (func $collectAt (param i32)))
  (import "module" "qjs_eval_bytecode" (func $evaluate (param i32 i32) (result i32)))
  (import "module" "qjs_execute_pending_job" (func $runJob (result i32)))
  (import "module" "qjs_call" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "module" "qjs_get_global" (func $global (result i32)))
  (import "module" "qjs_get_undefined" (func $undefined (result i32)))
  (import "module" "qjs_set_prop_string" (func $setProperty (param i32 i32 i32) (result i32)))
  (import "module" "qjs_new_host_function" (func $newFunction (param i32 i32 i32) (result i32)))
  (import "module" "qjs_new_number" (func $newNumber (param f64) (result i32)))
  (import "module" "qjs_new_string" (func $newString (param i32 i32) (result i32)))
  (import "module" "qjs_new_uint8_array" (func $newBytes (param i32 i32) (result i32)))
  (import "module" "qjs_get_float64" (func $numberOf (param i32) (result f64)))
  (import "module" "qjs_get_string_len" (func $stringOf (param i32 i32) (result i32)))
  (import "module" "qjs_get_bytes" (func $bytesOf (param i32 i32 i32) (result i32)))
  (import "module" "qjs_dup_value" (func $retain (param i32) (result i32)))
  (import "module" "qjs_free_cstring" (func $freeString (param i32)))

  ;; Where the text "host" is.
  (global $name (mut i32) (i32.const 0))
  ;; Three words for arguments and results, and then the program's three callbacks. In globals, those would make each
  ;; plugin's code different, and the host could not share it.
  (global $scratch (mut i32) (i32.const 0))

  (func (export "_initialize") (param $length i32) (local $program i32)
    (call $initializeLibc)
    (drop (call $newRuntime))
    ;; With more, V8's own stack could run out first, and the failure would name no line.
    (call $limitStack (i32.const 262144))
    (call $trackRejections (i32.const 1))
    (global.set $scratch (call $malloc (i32.const 24)))
    (global.set $name (call $malloc (i32.const 8)))
    (i64.store (global.get $name) (i64.const 0x74736f68))
    (drop (call $setProperty (call $global) (global.get $name)
      (call $newFunction (global.get $name) (i32.const 4) (i32.const 0))))

    (call $input (local.tee $program (call $malloc (local.get $length))))
    (drop (call $evaluate (local.get $program) (local.get $length)))
    ;; Zeros take no room in the snapshot.
    (memory.fill (local.get $program) (i32.const 0) (local.get $length))
    (call $free (local.get $program))
    (call $callBack (i32.load offset=12 (global.get $scratch)) (i32.const 0))

    ;; A collection visits all that the libraries have set up, so a small call should have none.
    (call $collect)
    (call $collectAt (i32.add (call $allocated) (i32.const 4194304))))

  (func (export "reconcile") (param $length i32)
    (i32.store (global.get $scratch) (call $newNumber (f64.convert_i32_u (local.get $length))))
    (call $callBack (i32.load offset=16 (global.get $scratch)) (i32.const 1)))

  (func (export "env.host_promise_rejection") (param $promise i32) (param $reason i32) (param $handled i32)
    (i32.store (global.get $scratch) (local.get $promise))
    (i32.store offset=4 (global.get $scratch) (local.get $reason))
    (i32.store offset=8 (global.get $scratch) (call $newNumber (f64.convert_i32_u (local.get $handled))))
    (call $callBack (i32.load offset=20 (global.get $scratch)) (i32.const 3)))

  (func $callBack (param $function i32) (param $count i32)
    (drop (call $call (local.get $function) (call $undefined) (local.get $count) (global.get $scratch))))

  ;; Whether the text may have an integer that a double cannot hold: 16 digits in a row, and not after a letter.
  (func $hasLongNumber (param $at i32) (result i32) (local $byte i32) (local $digits i32)
    (loop $next
      (local.set $byte (i32.load8_u (local.get $at)))
      (local.set $digits
        (select
          (i32.add (local.get $digits) (i32.const 1))
          (select (i32.const -1000000) (i32.const 0) (i32.ge_u (local.get $byte) (i32.const 97)))
          (i32.lt_u (i32.sub (local.get $byte) (i32.const 48)) (i32.const 10))))
      (if (i32.eq (local.get $digits) (i32.const 16)) (then (return (i32.const 1))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $next (local.get $byte)))
    (i32.const 0))

  ;; Whether the text holds null or {}. QuickJS takes twenty times as long to tell.
  (func $hasBlank (param $at i32) (result i32)
    (loop $next
      (if (i32.eq (i32.load (local.get $at)) (i32.const 0x6c6c756e)) (then (return (i32.const 1))))
      (if (i32.eq (i32.load16_u (local.get $at)) (i32.const 0x7d7b)) (then (return (i32.const 1))))
      (br_if $next (i32.load8_u (local.tee $at (i32.add (local.get $at) (i32.const 1))))))
    (i32.const 0))

  ;; The pending message: parsed, or as text if parsing might round it.
  (func $receive (param $length i32) (result i32) (local $text i32) (local $value i32)
    (call $input (local.tee $text (call $malloc (i32.add (local.get $length) (i32.const 1)))))
    (i32.store8 (i32.add (local.get $text) (local.get $length)) (i32.const 0))
    (if (call $hasLongNumber (local.get $text))
      (then (local.set $value (call $newString (local.get $text) (local.get $length))))
      (else
        (i64.store (local.tee $value (call $undefined))
          (call $parseJson (call $context) (local.get $text) (local.get $length) (global.get $name)))))
    (call $free (local.get $text))
    (local.get $value))

  (func $integer (param $value i32) (result i32)
    (i32.trunc_f64_u (call $numberOf (local.get $value))))

  ;; Where an array's bytes are, and how many.
  (func $bytes (param $value i32) (result i32 i32)
    (call $bytesOf (local.get $value) (global.get $scratch) (i32.add (global.get $scratch) (i32.const 4)))
    (i32.load (global.get $scratch)))

  (func $managedString (param $value i32) (result i32)
    (call $bytes (local.get $value))
    (drop)
    (i32.add (i32.const 4)))

  ;; host(operation, a, b, c, d)
  (func (export "env.host_call") (param i32 i32 i32 i32) (param $arguments i32) (result i32)
    (local $operation i32) (local $a i32) (local $b i32) (local $text i32) (local $length i32) (local $result i32)
    (local.set $operation (call $integer (i32.load (local.get $arguments))))
    (local.set $a (i32.load offset=4 (local.get $arguments)))
    (local.set $b (i32.load offset=8 (local.get $arguments)))
    ;; The first five take a string.
    (if (i32.lt_u (local.get $operation) (i32.const 5))
      (then
        (local.set $text (call $stringOf (local.get $a) (global.get $scratch)))
        (local.set $length (i32.load (global.get $scratch)))))
    (block $done
      (block $listen (block $runJobs (block $abort (block $setTime (block $decode (block $receive
        (block $hasBlank (block $encode (block $log (block $output (block $read
          (br_table $read $output $log $encode $hasBlank $receive $decode $setTime $abort $runJobs $listen
            (local.get $operation)))
          (local.set $result (call $receive (call $read (local.get $text) (local.get $length))))
          (br $done))
          (call $output (local.get $text) (local.get $length))
          (br $done))
          (call $log (call $integer (local.get $b)) (local.get $text) (local.get $length))
          (br $done))
          (local.set $result (call $newBytes (local.get $text) (local.get $length)))
          (br $done))
          (local.set $result (call $newNumber (f64.convert_i32_u (call $hasBlank (local.get $text)))))
          (br $done))
          (return (call $receive (call $integer (local.get $a)))))
          (return (call $newString (call $bytes (local.get $a)))))
          (call $setTime (i64.trunc_f64_s (call $numberOf (local.get $a))))
          (br $done))
          (call $abort (call $managedString (local.get $a)) (call $managedString (local.get $b))
            (call $integer (i32.load offset=12 (local.get $arguments)))
            (call $integer (i32.load offset=16 (local.get $arguments))))
          (br $done))
          ;; Where a job has thrown, the null result throws the same.
          (loop $next (br_if $next (i32.gt_s (local.tee $length (call $runJob)) (i32.const 0))))
          (if (local.get $length) (then (return (i32.const 0))))
          (br $done))
      (i32.store offset=12 (global.get $scratch) (call $retain (local.get $a)))
      (i32.store offset=16 (global.get $scratch) (call $retain (local.get $b)))
      (i32.store offset=20 (global.get $scratch) (call $retain (i32.load offset=12 (local.get $arguments)))))
    (if (local.get $text) (then (call $freeString (local.get $text))))
    (if (result i32) (local.get $result) (then (local.get $result)) (else (call $undefined))))

  ;; Local time is UTC, nothing interrupts, and the program imports no other module.
  (func (export "env.host_get_timezone_offset") (param i32 i32) (result i32) (i32.const 0))
  (func (export "env.host_interrupt") (result i32) (i32.const 0))
  (func (export "env.host_module_normalize") (param i32 i32) (result i32) (i32.const 0))
  (func (export "env.host_module_load") (param i32 i32) (result i32) (i32.const 0)))
