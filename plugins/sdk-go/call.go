package reconcilium

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"
	"unicode/utf16"
	"unsafe"
)

// request is that of a reconciler, an admission hook or a conversion.
type request struct {
	Reconciler string          `json:"reconciler"`
	Admission  string          `json:"admission"`
	Conversion string          `json:"conversion"`
	Object     json.RawMessage `json:"object"`
	OldObject  json.RawMessage `json:"oldObject"`
	Config     json.RawMessage `json:"config"`
	Now        time.Time       `json:"now"`
	Operation  string          `json:"operation"`
	UserInfo   UserInfo        `json:"userInfo"`
	DryRun     bool            `json:"dryRun"`
	To         string          `json:"to"`
}

var (
	current     *request
	reconcilers = map[string]func() any{}
	hooks       = map[string]func() any{}
)

func init() {
	prepare[request]()
	prepare[Plan]()
	prepare[objectsReply[Header]]()
}

// prepare has encoding/json look at a type during start-up, which runs once, and not in every call.
func prepare[T any]() {
	var value T
	_ = decode([]byte("{}"), &value)
	_, _ = json.Marshal(value)
}

func serve(length uint32) {
	defer func() {
		if cause := recover(); cause != nil {
			fail(cause)
		}
	}()
	// A conversion has no time, and the collector reads the clock.
	hostSetTime(0)
	current = new(request)
	must(json.Unmarshal(receive(length), current))
	if !current.Now.IsZero() {
		hostSetTime(current.Now.UnixMilli())
	}
	name, handler := current.Reconciler, reconcilers[current.Reconciler]
	if name == "" {
		name = current.Admission + current.Conversion
		handler = hooks[name]
	}
	if handler == nil {
		panic(fmt.Sprintf("nothing is registered for %q: register it in an init function, under its name in plugin.yaml", name))
	}
	hostOutput(encode(handler()))
}

func thisCall() *request {
	if current == nil {
		panic("there is no call yet: start-up runs once, when the plugin is built, and go test has no host")
	}
	return current
}

func receive(length uint32) []byte {
	message := make([]byte, length)
	hostInput(unsafe.Pointer(unsafe.SliceData(message)))
	return message
}

func ask[Reply any](query any) (reply Reply) {
	thisCall()
	must(decode(receive(hostRead(encode(query))), &reply))
	return reply
}

// decode keeps a number in an `any` as a json.Number, since a float64 would round a 64-bit integer.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(value))
	return strings.TrimSuffix(text.String(), "\n")
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// fail logs a panic with its stack, and ends the call at the nearest line of the plugin's own module.
func fail(cause any) {
	_, self, _, _ := runtime.Caller(0)
	sdk, module := path.Dir(self)+"/", path.Dir(path.Dir(self))+"/"
	callers := make([]uintptr, 50)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	hostLog(3, fmt.Sprint("panic: ", cause))
	var file string
	var line int
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.File, sdk) || strings.HasPrefix(frame.Function, "runtime.") || !strings.HasSuffix(frame.File, ".go") {
			continue
		}
		hostLog(3, fmt.Sprintf("  %s at %s:%d", frame.Function, frame.File, frame.Line))
		if own, isOwn := strings.CutPrefix(frame.File, module); isOwn && file == "" {
			file, line = own, frame.Line
		}
	}
	hostAbort(managed(fmt.Sprint("panic: ", cause)), managed(file), int32(line), 1)
}

// managed lays a text out as env.abort takes it: UTF-16, after its size in bytes.
func managed(text string) unsafe.Pointer {
	units := utf16.Encode([]rune(text))
	size := 2 * len(units)
	whole := append(append([]uint16{uint16(size), uint16(size >> 16)}, units...), 0)
	return unsafe.Pointer(&whole[2])
}
