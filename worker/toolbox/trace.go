package toolbox

import (
	"encoding/json"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/wording"
)

const (
	maxTracedArguments = 2 << 10
	maxTracedLog       = 64 << 10
)

// A trace is what a skill's author sees of a call. The host caps the number of its requests.
type trace struct {
	redactor *redact.Redactor
	requests []wire.Asked
	log      string
}

func (t *trace) addRequest(name string, arguments, message []byte, err error, took time.Duration) {
	reply, _ := wire.DecodeReply(message)
	asked := wire.Asked{Error: reply.Error, Bytes: len(reply.Data) + len(reply.Text), Took: took}
	if err != nil {
		asked.Error = wire.AsError(err)
	}
	asked.Name, _ = t.redactor.String(name)
	if len(arguments) <= maxTracedArguments && json.Valid(arguments) {
		asked.Arguments, _ = t.redactor.JSON(arguments)
	} else {
		text, _ := t.redactor.String(string(arguments))
		asked.Arguments, _ = json.Marshal(wording.Cut(text, maxTracedArguments, "…"))
	}
	t.requests = append(t.requests, asked)
}

// addLog keeps the end, which is where a panic is.
func (t *trace) addLog(text string) {
	text, _ = t.redactor.String(text)
	t.log += text
	if len(t.log) > maxTracedLog {
		t.log = "[the beginning is left out]\n" + strings.ToValidUTF8(t.log[len(t.log)-maxTracedLog:], "")
	}
}
