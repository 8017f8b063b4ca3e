package main

//go:wasmimport aromba_v1 request
func hostRequest(name, arguments string) uint32

//go:wasmimport aromba_v1 receive
func hostReceive(buffer *byte)

func ask(name, arguments string) string {
	reply := make([]byte, hostRequest(name, arguments))
	hostReceive(&reply[0])
	return string(reply)
}
