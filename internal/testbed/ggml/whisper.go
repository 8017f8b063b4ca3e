package main

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

const tensorFloat16 uint32 = 1

var whisperNames = strings.NewReplacer("model.", "", "layers", "blocks", "embed_positions.weight", "positional_embedding", "embed_tokens", "token_embedding",
	"encoder.layer_norm", "encoder.ln_post", "decoder.layer_norm", "decoder.ln",
	"self_attn_layer_norm", "attn_ln", "encoder_attn_layer_norm", "cross_attn_ln", "final_layer_norm", "mlp_ln",
	"self_attn", "attn", "encoder_attn", "cross_attn", "q_proj", "query", "k_proj", "key", "v_proj", "value", "out_proj", "out", "fc1", "mlp.0", "fc2", "mlp.2")

// whisper makes a file for whisper.cpp.
func whisper(model folder) *file {
	made, config := &file{}, model.config()
	made.put([]byte("lmgg"))
	for _, name := range []string{"vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers",
		"max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"} {
		made.put(config.count(name))
	}
	var sound struct {
		Filters [][]float32 `json:"mel_filters"`
	}
	decode(model.read("preprocessor_config.json"), &sound)
	made.put(tensorFloat16, uint32(len(sound.Filters)), uint32(len(sound.Filters[0])), slices.Concat(sound.Filters...))

	var ids map[string]int
	decode(model.read("vocab.json"), &ids)
	made.put(uint32(len(ids)))
	bytes := spelledBytes()
	for _, token := range slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] }) {
		made.put(uint32(len([]rune(token))))
		for _, letter := range token {
			made.WriteByte(bytes[letter])
		}
	}

	tensors := model.tensors()
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		shape, data, kind := tensors[name].Shape, tensors[name].data, tensorFloat32
		if name = whisperNames.Replace(name); len(shape) == 1 && strings.Contains(name, "conv") {
			shape = append(shape, 1)
		} else if len(shape) > 1 && !strings.Contains(name, "positional") {
			data, kind = halved(data), tensorFloat16
		}
		made.put(uint32(len(shape)), uint32(len(name)), kind)
		for _, size := range slices.Backward(shape) {
			made.put(uint32(size))
		}
		made.put([]byte(name), data)
	}
	return made
}

// spelledBytes maps each letter of a vocabulary to its byte. Those that do not print are spelled from U+0100 on.
func spelledBytes() map[rune]byte {
	bytes, spare := map[rune]byte{}, rune(256)
	for value := range rune(256) {
		if value != ' ' && unicode.IsPrint(value) {
			bytes[value] = byte(value)
		} else {
			bytes[spare] = byte(value)
			spare++
		}
	}
	return bytes
}

// halved turns float32 numbers back into the float16 numbers that they were trained as, so none needs rounding.
func halved(data []byte) (half []byte) {
	for number := range slices.Chunk(data, 4) {
		bits := math.Float32bits(math.Float32frombits(binary.LittleEndian.Uint32(number)) * 0x1p-112) // the exponents' biases differ by that
		half = binary.LittleEndian.AppendUint16(half, uint16(bits>>16&0x8000|bits>>13&0x7fff))
	}
	return half
}
