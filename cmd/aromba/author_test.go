package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/testbed"
)

const notesManifest = "name = \"notes\"\nversion = \"1.0.0\"\nsummary = \"Has notes\"\n"

func TestKeysSuitBothPrograms(t *testing.T) {
	n := newNewcomer(t, testbed.New(t))
	testbed.Write(t, n.Folder, "notes/skill.toml", notesManifest)
	testbed.Has(t, n.types(1, "aromba skill pack notes", ""), `"aromba skill keygen"`)
	testbed.Has(t, n.types(0, "aromba skill keygen", "\n"), "It has no password")
	key := n.types(0, "cat .minisign/*; stat -c %a .minisign/minisign.key", "")
	testbed.Has(t, key, "\n600\n")
	testbed.Has(t, n.types(1, "aromba skill keygen", "\n"), "there is already a key")
	testbed.Has(t, n.types(0, "cat .minisign/*; stat -c %a .minisign/minisign.key", ""), key)

	// What pack prints can be pasted.
	testbed.Has(t, n.types(0, "aromba skill pack notes -o 'my dist' | grep minisign.-V | sh", ""), "verified")
	// The stock program finds our key by itself, and its signature installs.
	n.types(0, "aromba skill pack notes --public-key .minisign/minisign.pub && test ! -e notes/*.minisig && minisign -Sm notes/*.aromba", "")
	testbed.Must(t, n.Start().Install(filepath.Join(n.Folder, "notes/notes-1.0.0.aromba")))

	n.types(0, "minisign -G -W -s stock.key -p stock.pub && sed -i 's/$/\\r/' stock.key && aromba skill pack notes --key stock.key && minisign -Vm notes/*.aromba -p stock.pub", "")
	testbed.Has(t, n.types(1, "aromba skill pack notes --key stock.pub", ""), "is not a secret key")
	testbed.Has(t, n.types(1, "aromba skill pack notes --public-key stock.key", ""), "is not a public key")
	n.types(0, "aromba skill pack notes --public-key .minisign/minisign.pub && test ! -e notes/*.minisig", "")
}

func TestAFolderOrAnInstalledName(t *testing.T) {
	n := newNewcomer(t, asOrdinaryUser(t))
	testbed.Write(t, n.Folder, "notes/skill.toml", notesManifest)
	testbed.Write(t, n.Folder, "notes/instructions.md", "The first draft.")
	testbed.Has(t, n.types(0, "aromba skill call notes instructions", ""), "The first draft.")
	n.Start()
	testbed.Has(t, n.types(0, "aromba skill call notes instructions", ""), "The first draft.")
	testbed.HasNot(t, n.Run("", "skill", "list"), "\nnotes ")

	testbed.Must(t, n.Install(filepath.Join(n.Folder, "notes")))
	testbed.Write(t, n.Folder, "notes/instructions.md", "The second draft.")
	testbed.Has(t, n.types(0, "aromba skill call notes instructions", ""), "The first draft.")
	testbed.Has(t, n.types(0, "aromba skill call notes/ instructions --json", ""), `"text":`, "The second draft.")
	testbed.Has(t, n.types(2, "aromba skill call notes instructions --set a=b", ""), "aromba skill set")
	testbed.Has(t, n.types(1, "aromba skill call ./notes instructions --set a=b", ""), "no setting named")
	testbed.Has(t, n.types(1, "aromba skill call ./tmp instructions", ""), "has no skill.toml")
}

// A sitting is a running "aromba skill dev".
type sitting struct {
	t      *testing.T
	input  io.Writer
	output *os.File
	lines  *bufio.Scanner
}

// shows waits until all the parts have been printed and it is idle again, and returns all that it printed.
func (s sitting) shows(parts ...string) (text string) {
	s.t.Helper()
	s.output.SetReadDeadline(time.Now().Add(3 * time.Minute))
	for s.lines.Scan() {
		text += s.lines.Text() + "\n"
		for len(parts) > 0 && strings.Contains(text, parts[0]) {
			parts = parts[1:]
		}
		if len(parts) == 0 && strings.HasPrefix(s.lines.Text(), "Waiting") {
			return text
		}
	}
	s.t.Fatalf("%q never came:\n%s", parts, text)
	return text
}

const counter = `package main

import "aromba/sdk"

func count(server *sdk.Server, _ struct{}) (runs int, _ error) {
	server.Run("nproc") // the error is ignored
	server.Recall("runs", &runs)
	server.Keep("runs", runs+1)
	return runs + 1, nil
}

func stumble(*sdk.Server, struct{}) (string, error) { panic("a loose stair") }

func init() {
	sdk.Tool("count", "Counts its calls", count)
	sdk.Tool("stumble", "Panics", stumble)
}
`

func TestDev(t *testing.T) {
	n := newNewcomer(t, testbed.New(t))
	testbed.Write(t, n.Folder, "go.work", "go 1.26\n")
	n.types(0, "aromba skill new live && cd live && go list .", "")
	n.folder += "/live"

	dev := n.shell("exec aromba skill dev count")
	output, printed, pipeError := os.Pipe()
	input, inputError := dev.StdinPipe()
	dev.Stdout, dev.Stderr = printed, printed
	testbed.Must(t, pipeError, inputError, dev.Start(), printed.Close())
	defer dev.Process.Signal(syscall.SIGTERM)
	s := sitting{t, input, output, bufio.NewScanner(output)}
	s.shows(`no tool named "count"`)

	testbed.Write(t, n.folder, "count.go", "package main\nfunc broken(")
	s.shows("count.go:2", "syntax error")
	// As an editor saves. The new tool is not in the old listing, and nothing is said of that.
	testbed.Must(t, os.Rename(testbed.Write(t, n.folder, ".count.go.tmp", counter), n.folder+"/count.go"))
	testbed.HasNot(t, s.shows("State: runs = 1", "→ refused", `commands = ["nproc"]`), "no tool named")

	work := filepath.Dir(testbed.Write(t, n.Folder, "work/litter", ""))
	manifest := "name = \"live\"\nversion = \"0.0.1\"\nsummary = \"Lives\"\n[permissions]\ncommands = [\"nproc\"]\nwrites = [\"" + work + "\"]\n"
	testbed.Write(t, n.folder, "skill.toml", manifest)
	s.shows("→ allowed", "State: runs = 2")
	io.WriteString(input, "stumble {}\r\n")
	s.shows("a loose stair", "main.stumble")

	chore := "#!/bin/sh\n# name: sweep\n# summary: Sweeps\n# safety: red\n# touches: " + work + "\n"
	testbed.Write(t, n.folder, "chores/sweep.sh", chore+"true\n")
	s.shows("Chores: sweep")
	io.WriteString(input, "/run sweep\n")
	s.shows("┃")
	testbed.Write(t, n.folder, "chores/sweep.sh", chore+"rm "+work+"/litter\n")
	s.shows(work + "/litter")

	io.WriteString(input, "count\n")
	s.shows("State: runs = 3")
	testbed.Write(t, n.folder, "skill.toml", strings.Replace(manifest, `"live"`, `"renamed"`, 1))
	s.shows("renamed 0.0.1", "State: runs = 1")
	testbed.Must(t, dev.Process.Signal(os.Interrupt), dev.Wait())

	// A folder's call tells of a refusal too, and keeps that out of the answer.
	testbed.Write(t, n.folder, "skill.toml", strings.Replace(manifest, "nproc", "uptime", 1))
	if answer := n.types(0, "test -f ../work/litter && aromba skill call . count 2>../beside", ""); answer != "1\n" {
		t.Errorf("the answer is %q", answer)
	}
	testbed.Has(t, n.types(0, "cat ../beside", ""), `commands = ["nproc"]`)
}
