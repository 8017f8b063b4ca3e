// Extism is the workload as an Extism plug-in. Like Extism's own Go kit, it moves data to and
// from the kernel's memory eight bytes at a time.
package main

import (
	"encoding/binary"
	"encoding/json"

	"aromba/cmd/bench/workload/tally"
)

//go:wasmimport extism:host/env input_offset
func inputOffset() uint64

//go:wasmimport extism:host/env length
func length(offset uint64) uint64

//go:wasmimport extism:host/env alloc
func allocate(length uint64) uint64

//go:wasmimport extism:host/env load_u64
func loadWord(offset uint64) uint64

//go:wasmimport extism:host/env load_u8
func loadByte(offset uint64) uint32

//go:wasmimport extism:host/env store_u64
func storeWord(offset, value uint64)

//go:wasmimport extism:host/env store_u8
func storeByte(offset uint64, value uint32)

//go:wasmimport extism:host/env output_set
func setOutput(offset, length uint64)

//go:wasmimport extism:host/user read
func read(path uint64) uint64

//go:wasmexport tally
func count() int32 {
	var input tally.Input
	if json.Unmarshal(load(inputOffset()), &input) != nil {
		return 1
	}
	output, err := json.Marshal(tally.Count(string(load(read(store([]byte(input.Path)))))))
	if err != nil {
		return 1
	}
	setOutput(store(output), uint64(len(output)))
	return 0
}

func load(offset uint64) []byte {
	data := make([]byte, length(offset))
	i := 0
	for ; i+8 <= len(data); i += 8 {
		binary.LittleEndian.PutUint64(data[i:], loadWord(offset+uint64(i)))
	}
	for ; i < len(data); i++ {
		data[i] = byte(loadByte(offset + uint64(i)))
	}
	return data
}

func store(data []byte) uint64 {
	offset := allocate(uint64(len(data)))
	i := 0
	for ; i+8 <= len(data); i += 8 {
		storeWord(offset+uint64(i), binary.LittleEndian.Uint64(data[i:]))
	}
	for ; i < len(data); i++ {
		storeByte(offset+uint64(i), uint32(data[i]))
	}
	return offset
}

func main() {}
