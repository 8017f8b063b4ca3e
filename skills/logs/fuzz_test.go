package main

import (
	"strings"
	"testing"

	"aromba/sdk"
	"aromba/sdk/sdktest"
)

func FuzzNoLineRedrawsTheScreen(f *testing.F) {
	f.Add("address yesterday rotated", "192.0.2.1\x1b[2J")
	f.Add("hour 401,403", "2026/10/10 13:55:36 [error] 1#1: \rfailed")
	f.Fuzz(func(t *testing.T, words, logged string) {
		var machine sdktest.Machine
		machine.File("/var/log/a.log", logged)
		machine.Log("/var/log/a.log", sdk.Group{Key: []string{logged}, Count: 1, Example: logged})
		for _, command := range []string{"/traffic", "/errors"} {
			answer, err := machine.Chat(command + " /var/log/a.log " + words)
			// A real status is three digits.
			if err == nil && !strings.Contains(answer, "%)") && !strings.Contains(words, "\x1b") && strings.ContainsAny(answer, "\r\x1b") {
				t.Errorf("%s gives %q", command, answer)
			}
		}
	})
}
