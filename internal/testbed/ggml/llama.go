package main

import (
	"maps"
	"slices"
	"strings"
)

// The format's numbers for the types of values and of tensors.
const (
	typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9
	tensorFloat32, tensorBrainFloat16                         uint32 = 0, 30

	ordinaryToken, controlToken int32 = 1, 3
	alignment                         = 32
)

var tensorNames = strings.NewReplacer("model.embed_tokens", "token_embd", "model.norm", "output_norm", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down")

// llama makes a GGUF file. It knows only SmolLM2's shape.
func llama(model folder, template string) *file {
	config := model.config()
	count := config.count
	headSize := count("hidden_size") / count("num_attention_heads")
	tokens, kinds, merges := vocabulary(model.read("tokenizer.json"))
	facts := map[string]any{
		"general.architecture":                   "llama",
		"llama.context_length":                   count("max_position_embeddings"),
		"llama.embedding_length":                 count("hidden_size"),
		"llama.block_count":                      count("num_hidden_layers"),
		"llama.feed_forward_length":              count("intermediate_size"),
		"llama.attention.head_count":             count("num_attention_heads"),
		"llama.attention.head_count_kv":          count("num_key_value_heads"),
		"llama.attention.layer_norm_rms_epsilon": float32(config["rms_norm_eps"].(float64)),
		"llama.rope.freq_base":                   float32(config["rope_theta"].(float64)),
		"tokenizer.ggml.model":                   "gpt2",
		"tokenizer.ggml.pre":                     "smollm",
		"tokenizer.ggml.tokens":                  tokens,
		"tokenizer.ggml.token_type":              kinds,
		"tokenizer.ggml.merges":                  merges,
		"tokenizer.ggml.bos_token_id":            count("bos_token_id"),
		"tokenizer.ggml.eos_token_id":            count("eos_token_id"),
		"tokenizer.chat_template":                template,
	}

	tensors := model.tensors()
	var head, body file
	head.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(facts)))
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		head.fact(name, facts[name])
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		tensor, kind := tensors[name], tensorBrainFloat16
		data := tensor.data
		if len(tensor.Shape) == 1 {
			data, kind = widened(data), tensorFloat32
		} else if strings.Contains(name, "q_proj") || strings.Contains(name, "k_proj") {
			data = interleaved(data, 2*int(tensor.Shape[1]), int(headSize))
		}
		slices.Reverse(tensor.Shape)
		head.put(tensorNames.Replace(name), uint32(len(tensor.Shape)), tensor.Shape, kind, uint64(body.Len()))
		body.Write(data)
		body.align()
	}
	head.align()
	head.Write(body.Bytes())
	return &head
}

func vocabulary(encoded []byte) (tokens []string, kinds []int32, merges []string) {
	var tokenizer struct {
		Added []struct{ ID int } `json:"added_tokens"`
		Model struct {
			Vocab  map[string]int
			Merges []string
		}
	}
	decode(encoded, &tokenizer)
	tokens, kinds = make([]string, len(tokenizer.Model.Vocab)), make([]int32, len(tokenizer.Model.Vocab))
	for token, id := range tokenizer.Model.Vocab {
		tokens[id], kinds[id] = token, ordinaryToken
	}
	for _, added := range tokenizer.Added {
		kinds[added.ID] = controlToken
	}
	return tokens, kinds, tokenizer.Model.Merges
}

// widened turns bfloat16 numbers into the float32 numbers whose upper halves they are.
func widened(data []byte) (wide []byte) {
	for number := range slices.Chunk(data, 2) {
		wide = append(wide, 0, 0, number[0], number[1])
	}
	return wide
}

// interleaved puts side by side the rows that a position rotates together, which Hugging Face keeps half a head apart.
func interleaved(data []byte, rowBytes, headSize int) (ordered []byte) {
	for head := range slices.Chunk(data, rowBytes*headSize) {
		for row := range headSize {
			ordered = append(ordered, head[(row/2+row%2*headSize/2)*rowBytes:][:rowBytes]...)
		}
	}
	return ordered
}

func (f *file) fact(name string, value any) {
	switch value := value.(type) {
	case uint32:
		f.put(name, typeUint32, value)
	case float32:
		f.put(name, typeFloat32, value)
	case string:
		f.put(name, typeString, value)
	case []int32:
		f.put(name, typeArray, typeInt32, uint64(len(value)), value)
	case []string:
		f.put(name, typeArray, typeString, uint64(len(value)))
		for _, text := range value {
			f.put(text)
		}
	}
}

func (f *file) align() { f.Write(make([]byte, -f.Len()&(alignment-1))) }
