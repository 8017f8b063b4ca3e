package author

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"aromba/internal/layout"
)

// A language says how a skill written in it is built and tested. What it has no use for is nil.
type language struct {
	// module compiles the folder into the file at output.
	module func(ctx context.Context, folder, output string) error
	// listing prints tools.json, and test runs the skill's own tests.
	listing, test []string
	// outputs is what building leaves at the top of the folder.
	outputs []string
}

var (
	inGo = language{module: compileGo,
		listing: []string{"go", "run", "-trimpath", "-buildvcs=false", "."},
		test:    []string{"go", "test", "-trimpath", "./..."},
		outputs: []string{layout.SkillModule, layout.SkillOffer}}
	inRust = language{module: compileRust,
		listing: []string{"cargo", "run", "--quiet", "--bin", "tools"},
		test:    []string{"cargo", "test"},
		outputs: []string{layout.SkillModule, layout.SkillOffer, "target", "Cargo.lock"}}
	inC = language{module: compileC, outputs: []string{layout.SkillModule}}
)

// language looks at the folder anew each time, since an author may add code to a skill that had none.
func (s Source) language() language {
	switch {
	case !exists(s.Folder, layout.SkillManifest): // nothing beside a SKILL.md is ever run
	case exists(s.Folder, "Cargo.toml"):
		return inRust
	case len(sources(s.Folder, ".go")) > 0:
		return inGo
	case len(sources(s.Folder, ".c")) > 0:
		return inC
	}
	return language{}
}

func sources(folder, extension string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == extension && name[0] != '.' && !entry.IsDir() {
			names = append(names, "./"+name)
		}
	}
	return names
}

func compileGo(ctx context.Context, folder, output string) error {
	command := toolchain(ctx, folder, "go", "build", "-trimpath", "-buildvcs=false", "-buildmode=c-shared", "-o", output, ".")
	// The toolchain's own collections are a tenth of the time that a small change takes. The author's settings win.
	command.Env = slices.Concat([]string{"GOGC=off", "GOMEMLIMIT=384MiB"}, command.Env, []string{"GOOS=wasip1", "GOARCH=wasm"})
	_, err := run(command)
	return err
}

func compileRust(ctx context.Context, folder, output string) error {
	messages, err := run(toolchain(ctx, folder, "cargo", "build", "--quiet", "--release", "--lib",
		"--target", "wasm32-unknown-unknown", "--message-format", "json-render-diagnostics"))
	if err != nil {
		return err
	}
	// Only cargo knows where it builds. The skill's own crate comes after those that it uses.
	for _, line := range slices.Backward(bytes.Split(messages, []byte("\n"))) {
		var artifact struct{ Filenames []string }
		json.Unmarshal(line, &artifact)
		if at := slices.IndexFunc(artifact.Filenames, func(name string) bool { return filepath.Ext(name) == ".wasm" }); at >= 0 {
			module, err := os.ReadFile(artifact.Filenames[at])
			if err != nil {
				return err
			}
			return os.WriteFile(output, module, 0o644)
		}
	}
	return fmt.Errorf(`cargo made no module of %s; put crate-type = ["cdylib", "rlib"] under [lib] in Cargo.toml`, folder)
}

func compileC(ctx context.Context, folder, output string) error {
	words := []string{"clang", "--target=wasm32-wasi", "-O2", "-mexec-model=reactor", "-o", output}
	_, err := run(toolchain(ctx, folder, append(words, sources(folder, ".c")...)...))
	return err
}

// needs says how to get each toolchain, and by what words it tells that a part of it is missing.
var needs = map[string]struct {
	how   string
	signs []string
}{
	"go": {"install Go 1.26 or later from https://go.dev/dl", []string{"requires go >=", "invalid go version", "toolchain not available"}},
	"cargo": {`install Rust from https://rustup.rs, and run "rustup target add wasm32-unknown-unknown"`,
		[]string{"target may not be installed", "feature `edition2024` is required", "rustup could not choose"}},
	"clang": {`run "sudo apt-get install clang lld wasi-libc libclang-rt-dev-wasm32"`,
		[]string{"crt1-reactor.o", "libclang_rt.builtins", "unable to execute command", "unable to find library -lc"}},
}

func toolchain(ctx context.Context, folder string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir = folder
	// A skill is built from its own module alone, and what is not the module runs on this machine.
	command.Env = append(command.Environ(), "GOWORK=off", "GOOS=", "GOARCH=", "CGO_ENABLED=0")
	if command.Err != nil {
		command.Err = fmt.Errorf("%s is needed for this skill, and is not on the PATH; %s", words[0], needs[words[0]].how)
	}
	return command
}

// maxOutput is more than any tools.json, and than anyone reads of a compiler's complaints.
const maxOutput = 4 << 20

// A firstBytes keeps the start of what it is given.
type firstBytes struct{ kept []byte }

func (f *firstBytes) Write(more []byte) (int, error) {
	f.kept = append(f.kept, more[:min(len(more), maxOutput-len(f.kept))]...)
	return len(more), nil
}

// run returns a command's standard output. Its error holds the toolchain's own words.
func run(command *exec.Cmd) ([]byte, error) {
	if command.Err != nil {
		return nil, command.Err
	}
	// The go command leaves its scratch folder behind when it is stopped.
	scratch, err := os.MkdirTemp("", "aromba-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	var stdout, stderr firstBytes
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Env = append(command.Env, "GOTMPDIR="+scratch)
	// Stopping a build stops the compilers that it started.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err = command.Run(); err == nil {
		return stdout.kept, nil
	}
	said, next := strings.TrimSpace(string(stderr.kept)), "mend what it says"
	if need := needs[command.Args[0]]; slices.ContainsFunc(need.signs, func(sign string) bool { return strings.Contains(said, sign) }) {
		next = need.how
	} else if said == "" {
		said = err.Error()
	}
	return nil, fmt.Errorf("%s could not build %s; %s:\n%.20000s", command.Args[0], command.Dir, next, said)
}
