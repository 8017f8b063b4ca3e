package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/testbed/corpus"
)

// Speak returns a WAV of the words, in the one of espeak-ng's voices that the smallest whisper understands best.
func Speak(words string) ([]byte, error) {
	return filter(nil, "espeak-ng", "--stdout", "-v", "en-gb-x-rp", "-s", "150", "-g", "2", words)
}

// Opus makes a voice note of a WAV, with any flags of opusenc's.
func Opus(wav []byte, flags ...string) ([]byte, error) {
	return filter(wav, "opusenc", append(flags, "--quiet", "--ignorelength", "-", "-")...)
}

// VoiceNote returns a note in which the words are said.
func VoiceNote(t testing.TB, words string) []byte {
	t.Helper()
	wav, err := Speak(words)
	if err != nil {
		corpus.Lacks(t, err.Error())
	}
	note, err := Opus(wav)
	if err != nil {
		corpus.Lacks(t, err.Error())
	}
	return note
}

// Whisper gets the real whisper.cpp, and returns the voice skill's two settings for it.
func Whisper() (folder, model string, err error) {
	printed, err := filter(nil, filepath.Join(Repository(), ".ci/whisper"))
	folder, model, _ = strings.Cut(strings.TrimSpace(string(printed)), "\n")
	return folder, model, err
}

func filter(input []byte, program string, arguments ...string) ([]byte, error) {
	command := exec.Command(program, arguments...)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w", program, err)
	}
	return output, err
}
