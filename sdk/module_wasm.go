package sdk

import (
	"encoding/json"
	"reflect"
	"runtime"
	"unsafe"

	"aromba/sdk/abi"
)

// Main is the body of a skill's main function. In the module it does nothing.
func Main() {}

//go:wasmimport aromba_v1 request
func hostRequest(name string, arguments unsafe.Pointer, length uint32) (replyLength uint32)

//go:wasmimport aromba_v1 receive
func hostReceive(buffer unsafe.Pointer)

//go:wasmimport aromba_v1 finish
func hostFinish(reply unsafe.Pointer, length uint32)

//lint:ignore U1000 The host calls it.
//go:wasmexport aromba_warm
func moduleWarm() {
	// Leave room in the heap, since the host can only reuse an instance whose memory has not
	// grown. Pages that no call touches cost nothing.
	runtime.KeepAlive(make([]byte, 2<<20))
	runtime.GC()
	findGenerators()
	warmJSON()
}

//lint:ignore U1000 The host calls it.
//go:wasmexport aromba_call
func moduleCall(length uint32) {
	reseed()
	reply := answerEncoded(request, receive(length))
	hostFinish(unsafe.Pointer(unsafe.SliceData(reply)), uint32(len(reply)))
}

func answerEncoded(host Host, message []byte) []byte {
	var call abi.Call
	if err := json.Unmarshal(message, &call); err != nil {
		panic(err)
	}
	reply, err := Answer(host, call).Encode()
	if err != nil {
		panic(err)
	}
	return reply
}

// warmJSON fills the caches of encoding/json and the runtime before the snapshot, so that no call
// has to. It runs none of the skill's code, and nobody reads its results.
func warmJSON() {
	server := Server{host: func(string, []byte) (abi.Reply, error) {
		return abi.DecodeReply([]byte(`{"data":{"lines":1}}`))
	}}
	server.askOneOfEach()
	answerEncoded(nil, []byte(`{"tool":" ","command":" ","watcher":" ","state":{"":0},"input":{},"words":[""],"settings":{"":[""]}}`))
	abi.Reply{Data: []byte("{}")}.Encode()
	for _, tool := range tools {
		study(tool.input)
		study(tool.result)
	}
	for _, watcher := range watchers {
		study(watcher.state)
	}
}

// study encodes a nil pointer, which prepares the type for decoding too, and calls none of its methods.
func study(t reflect.Type) { json.Marshal(reflect.Zero(reflect.PointerTo(t)).Interface()) }

func request(name string, arguments []byte) (abi.Reply, error) {
	return abi.DecodeReply(receive(hostRequest(name, unsafe.Pointer(unsafe.SliceData(arguments)), uint32(len(arguments)))))
}

func receive(length uint32) []byte {
	message := make([]byte, length)
	hostReceive(unsafe.Pointer(unsafe.SliceData(message)))
	return message
}
