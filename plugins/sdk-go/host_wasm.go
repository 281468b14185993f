package reconcilium

import "unsafe"

//go:wasmimport host input
func hostInput(into unsafe.Pointer)

//go:wasmimport host read
func hostRead(query string) uint32

//go:wasmimport host output
func hostOutput(message string)

//go:wasmimport host log
func hostLog(level int32, line string)

//go:wasmimport env abort
func hostAbort(message, file unsafe.Pointer, line, column int32)

//go:wasmimport pack set_time
func hostSetTime(milliseconds int64)

//go:wasmexport reconcile
func reconcile(length uint32) { serve(length) }
