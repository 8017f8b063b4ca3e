//go:build system

package main

import (
	"path/filepath"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/testbed/faketelegram"
)

func TestSystemRealSpeech(t *testing.T) {
	whisper, weights, err := testbed.Whisper()
	if err != nil {
		corpus.Lacks(t, err.Error())
	}
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		switch role, content := request.Last(); {
		case role == "tool":
			return testbed.Says(content)
		case content == "How full is the disk?":
			return testbed.Calls("system_disk", "{}")
		}
		return testbed.Says("That was not the question.")
	})
	defer model.Close()
	bed := testbed.New(t).Start()
	phone := testbed.NewPhone(t, "").Pair(bed)
	bed.Run("\n", "key", "--url", model.URL)
	bed.Run("", "skill", "on", "voice")
	note := testbed.VoiceNote(t, "How full is the disk?")
	hear := func(words string) {
		t.Helper()
		phone.After(phone.Voice(phone.User, note), words)
	}

	bed.Run("", "skill", "set", "voice", "whisper", whisper)
	bed.Run("", "skill", "set", "voice", "model", testbed.Write(t, bed.Folder, "model.bin", "This is no model."))
	hear("Whisper failed")
	bed.Run("", "skill", "set", "voice", "model", weights)
	bed.Run("", "skill", "set", "voice", "language", "klingon")
	hear("unknown language")
	bed.Run("", "skill", "set", "voice", "language")
	if libraries, _ := filepath.Glob(whisper + "/lib/libwhisper.so*"); libraries != nil && whisper != "/usr" {
		bed.Run("", "skill", "set", "voice", "whisper", whisper+"/bin/whisper-cli")
		hear("aromba skill set voice whisper " + whisper)
		bed.Run("", "skill", "set", "voice", "whisper", whisper)
	}

	// On a busy machine whisper can outlast a phone's patience, but it has a limit of its own.
	quote, err := phone.AwaitBot(t.Context(), phone.Voice(phone.User, note).ID, faketelegram.Says(""))
	if quote.Text != "I heard: “How full is the disk?”" {
		t.Fatal(quote.Text, err)
	}
	phone.After(quote, "% full")
}
