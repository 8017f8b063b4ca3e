package doctor

import (
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
)

func TestAProcessorIsNotedOnlyIfSkillsCannotBeCompiledForIt(t *testing.T) {
	defer func(has bool) { cpu.X86.HasSSE41 = has }(cpu.X86.HasSSE41)
	for _, has := range []bool{true, false} {
		cpu.X86.HasSSE41 = has
		found := new(Patient).processor(t.Context())
		if noted := len(found) == 1 && strings.Contains(found[0].Text, "SSE4.1"); noted != (!has && runtime.GOARCH == "amd64") {
			t.Errorf("with SSE4.1 %t: %v", has, found)
		}
	}
}
