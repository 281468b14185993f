//go:build !wasm

package reconcilium

import "unsafe"

// These let editors, go vet and go test work on a plugin without GOOS=wasip1.

const noHost = "there is no host here: test code that reads the cluster or the config with a fixture"

func hostInput(unsafe.Pointer)                  { panic(noHost) }
func hostRead(string) uint32                    { panic(noHost) }
func hostOutput(string)                         { panic(noHost) }
func hostLog(_ int32, line string)              { println(line) }
func hostAbort(_, _ unsafe.Pointer, _, _ int32) { panic(noHost) }
func hostSetTime(int64)                         {}
