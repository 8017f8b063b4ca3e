// Command ggml turns the small models that the tests use from Hugging Face's files into the formats of
// llama.cpp and whisper.cpp. The usual converters need PyTorch, ten times a model's size.
//
// Usage: ggml llama FOLDER TEMPLATE > FILE, or ggml whisper FOLDER > FILE
package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

func main() {
	var made *file
	switch words := os.Args[1:]; {
	case len(words) == 3 && words[0] == "llama":
		made = llama(folder(words[1]), string(read(words[2])))
	case len(words) == 2 && words[0] == "whisper":
		made = whisper(folder(words[1]))
	default:
		log.Fatal("usage: ggml llama FOLDER TEMPLATE > FILE, or ggml whisper FOLDER > FILE")
	}
	if _, err := made.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// A folder holds a model's files, as Hugging Face names them.
type folder string

func (f folder) read(name string) []byte { return read(filepath.Join(string(f), name)) }

type config map[string]any

func (c config) count(name string) uint32 { return uint32(c[name].(float64)) }

func (f folder) config() (c config) {
	decode(f.read("config.json"), &c)
	return c
}

type tensor struct {
	Shape   []uint64
	Offsets [2]uint64 `json:"data_offsets"`
	data    []byte
}

func (f folder) tensors() (tensors map[string]*tensor) {
	weights := f.read("model.safetensors")
	start := 8 + binary.LittleEndian.Uint64(weights)
	decode(weights[8:start], &tensors)
	delete(tensors, "__metadata__")
	for _, tensor := range tensors {
		tensor.data = weights[start+tensor.Offsets[0] : start+tensor.Offsets[1]]
	}
	return tensors
}

type file struct{ bytes.Buffer }

func (f *file) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			f.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(f, binary.LittleEndian, value); err != nil {
			log.Fatal(err)
		}
	}
}

func read(path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return content
}

func decode(encoded []byte, into any) {
	if err := json.Unmarshal(encoded, into); err != nil {
		log.Fatal(err)
	}
}
