package redact

import (
	"bytes"
	"encoding/json"
)

// JSON redacts each string in a valid JSON document, and leaves its structure whole.
// It returns document itself if nothing is found.
func (r *Redactor) JSON(document []byte) (clean []byte, count int) {
	copied := 0
	for end := 0; ; {
		quote := bytes.IndexByte(document[end:], '"')
		if quote < 0 {
			break
		}
		start, escaped := end+quote, false
		for end = start + 1; document[end] != '"'; end++ {
			if document[end] == '\\' {
				end, escaped = end+1, true
			}
		}
		end++
		text := string(document[start+1 : end-1])
		if escaped {
			json.Unmarshal(document[start:end], &text)
		}
		if text, found := r.String(text); found > 0 {
			literal, _ := json.Marshal(text)
			clean = append(append(clean, document[copied:start]...), literal...)
			copied, count = end, count+found
		}
	}
	if count == 0 {
		return document, 0
	}
	return append(clean, document[copied:]...), count
}
