package sdk

import (
	"encoding/json"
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

//go:wasmexport aromba_call
func moduleCall(length uint32) {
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
