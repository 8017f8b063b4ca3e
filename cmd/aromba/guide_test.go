package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
)

// A newcomer is an author with a home folder of their own, outside the checkout and offline.
type newcomer struct {
	*testbed.Bed
	t      *testing.T
	folder string
	// variables are added to each command's environment.
	variables []string
}

// toolchainHomes keeps the compilers and their caches where they are when HOME moves.
var toolchainHomes = sync.OnceValue(func() (variables []string) {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	if home, _ := os.UserHomeDir(); os.Getenv("RUSTUP_HOME") == "" {
		variables = append(variables, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
	}
	return append(variables, "GOCACHE="+strings.TrimSpace(string(cache)))
})

func newNewcomer(t *testing.T, bed *testbed.Bed) *newcomer {
	// It would lead to a real key.
	t.Setenv("MINISIGN_CONFIG_DIR", "")
	os.Unsetenv("MINISIGN_CONFIG_DIR")
	scratch := filepath.Join(bed.Folder, "tmp")
	testbed.Must(t, os.Mkdir(scratch, 0o755), bed.Settle())
	if bed.User != nil {
		testbed.Must(t, os.Chown(bed.Folder, int(bed.User.Uid), int(bed.User.Gid)), os.Chown(scratch, int(bed.User.Uid), int(bed.User.Gid)))
	}
	// The go command has a process of its own that may still write there, unless it is told to collect nothing.
	testbed.Write(t, filepath.Dir(bed.Folder), "config/go/telemetry/mode", "off")
	t.Cleanup(func() {
		if left, _ := filepath.Glob(scratch + "/aromba-*"); len(left) > 0 {
			t.Errorf("%v are left over", left)
		}
	})
	return &newcomer{bed, t, bed.Folder, append([]string{"HOME=" + bed.Folder, "TMPDIR=" + scratch, "XDG_CONFIG_HOME=" + filepath.Dir(bed.Folder) + "/config",
		"GOPROXY=off", "GOFLAGS=", "GOTOOLCHAIN=local", "CARGO_NET_OFFLINE=true", "AROMBA_HOME=" + string(bed.Home),
		"PATH=" + string(bed.Release) + ":" + os.Getenv("PATH")}, toolchainHomes()...)}
}

func (n *newcomer) shell(line string) *exec.Cmd {
	command := exec.Command("sh", "-c", line)
	command.Dir, command.Env = n.folder, append(os.Environ(), n.variables...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: n.User}
	return command
}

// types runs a line of shell that must end with the given status, and returns all that it printed.
func (n *newcomer) types(status int, line, input string) string {
	n.t.Helper()
	command := n.shell(line)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status {
		n.t.Fatalf("%s ended with %d, not %d:\n%s", line, got, status, output)
	}
	return string(output)
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\w*)=?(.*?)\n(.*?)^```$")
	// In a transcript, these are the lines of a command that fails.
	failureLine = regexp.MustCompile(`(?m)^(aromba: |┃ Refused)`)
)

// followGuide does what docs/skills.md says, up to a heading. A console block is a transcript,
// in which … stands for anything. Any other block may name a file to write or add to.
func followGuide(t *testing.T, until string) {
	n := newNewcomer(t, testbed.New(t).Start())
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		role, content := request.Last()
		if role == "user" && strings.Contains(request.Body, "shop_hello") {
			return testbed.Calls("findTools", `{"query":"greet"}`)
		} else if strings.Contains(content, "Whom to greet") {
			return testbed.Calls("useTool", `{"name":"shop_hello","arguments":{"name":"Grace"}}`)
		}
		return testbed.Says(content)
	})
	defer model.Close()
	n.Run("", "key", "--url", model.URL, "--model", "scripted")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer your-own-token" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()

	page, err := os.ReadFile(filepath.Join(testbed.Repository(), "docs/skills.md"))
	testbed.Must(t, err)
	guide, _, found := strings.Cut(string(page), "\n## "+until+"\n")
	if !found {
		t.Fatalf("the guide has no heading %q", until)
	}
	guide = strings.NewReplacer("https://api.example.com", api.URL, "/tmp/shop-cache", n.Folder+"/cache").Replace(guide)
	for _, block := range fencedBlock.FindAllStringSubmatch(guide, -1) {
		language, edit, name, content := block[1], block[2], block[3], block[4]
		manifest, _ := os.ReadFile(filepath.Join(n.folder, "skill.toml"))
		switch {
		case edit == "file":
			testbed.Write(t, n.folder, name, content)
		case edit == "append":
			testbed.Write(t, n.folder, name, string(manifest)+content)
		case edit == "after":
			testbed.Write(t, n.folder, "skill.toml", strings.Replace(string(manifest), name+"\n", name+"\n"+content, 1))
		case language == "console":
			for _, step := range strings.Split("\n"+content, "\n$ ")[1:] {
				n.follow(step)
			}
		}
	}
	testbed.Has(t, n.Run("", "skill", "list"), "shop 0.", "(signed)")
}

// follow types a transcript's command, and looks for the lines below it in what it prints.
func (n *newcomer) follow(step string) {
	line, want, _ := strings.Cut(strings.TrimSuffix(step, "\n"), "\n")
	input, status := "", 0
	switch {
	case strings.HasPrefix(line, "cd "):
		n.folder = filepath.Join(n.folder, line[len("cd "):])
		return
	case line == "aromba pin":
		input = testbed.PIN + "\n"
	case strings.HasPrefix(line, "aromba skill install"):
		input = "yes\n" + testbed.PIN + "\n"
	}
	if failureLine.MatchString(want) {
		status = 1
	}
	output := n.types(status, line, input)
	for want := range strings.Lines(want) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(want, "\n")), "…", ".*")
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(output) {
			n.t.Errorf("%s did not print %q:\n%s", line, want, output)
		}
	}
}

func TestFromNothingToAnInstalledSkill(t *testing.T) { followGuide(t, "Tools") }
