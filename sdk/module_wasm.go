package sdk

import (
	"encoding/json"
	"reflect"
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

// moduleWarm runs once, before the snapshot, so what it does no call has to.
//
//go:wasmexport aromba_warm
func moduleWarm() {
	findGenerators()
	types := []reflect.Type{
		reflect.TypeFor[abi.Call](), reflect.TypeFor[abi.Reply](),
		reflect.TypeFor[abi.Run](), reflect.TypeFor[abi.Exit](),
		reflect.TypeFor[abi.Read](), reflect.TypeFor[abi.Excerpt](),
		reflect.TypeFor[abi.Search](), reflect.TypeFor[abi.Found](),
		reflect.TypeFor[abi.Path](), reflect.TypeFor[abi.Listing](),
		reflect.TypeFor[abi.Measure](), reflect.TypeFor[abi.Tree](),
	}
	for _, tool := range tools {
		types = append(types, tool.input, tool.result)
	}
	// A nil pointer has encoding/json study the type, for decoding too, and runs none of its
	// methods. A type that it cannot handle is reported by the call that uses it.
	for _, t := range types {
		json.Marshal(reflect.Zero(reflect.PointerTo(t)).Interface())
	}
}

//go:wasmexport aromba_call
func moduleCall(length uint32) {
	reseed()
	var call abi.Call
	if err := json.Unmarshal(receive(length), &call); err != nil {
		panic(err)
	}
	reply, err := Answer(request, call).Encode()
	if err != nil {
		panic(err)
	}
	hostFinish(unsafe.Pointer(unsafe.SliceData(reply)), uint32(len(reply)))
}

func request(name string, arguments []byte) (abi.Reply, error) {
	return abi.DecodeReply(receive(hostRequest(name, unsafe.Pointer(unsafe.SliceData(arguments)), uint32(len(arguments)))))
}

func receive(length uint32) []byte {
	message := make([]byte, length)
	hostReceive(unsafe.Pointer(unsafe.SliceData(message)))
	return message
}
