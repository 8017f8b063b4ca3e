package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"aromba/internal/layout"
)

// wardenProgram is for the work on a home that needs the Warden's code, but no running Warden.
func wardenProgram(ctx context.Context, home layout.Home, words ...string) (*exec.Cmd, error) {
	release, err := layout.ThisRelease()
	program := exec.CommandContext(ctx, release.Warden(), append([]string{string(home)}, words...)...)
	program.Dir = "/"
	return program, err
}

// runWarden returns a failure in the program's own words.
func runWarden(program *exec.Cmd) error {
	var said bytes.Buffer
	program.Stderr = &said
	if err := program.Start(); err != nil {
		return noWarden(err)
	}
	err := program.Wait()
	if err != nil && said.Len() > 0 {
		return lastWords(said.String())
	}
	return err
}

func lastWords(said string) error {
	return errors.New(strings.TrimSpace(strings.TrimPrefix(said, "aromba: ")))
}

// runInstaller has the Warden's program change the machine, and lets it print how far it is.
func runInstaller(ctx context.Context, words ...string) error {
	installer, err := wardenProgram(ctx, layout.Installed, words...)
	if err != nil {
		return err
	}
	installer.Stdout = os.Stdout
	return runWarden(installer)
}

// asOwner is wardenProgram with the rights of the user whose home it is, so that root follows none of that user's links.
func asOwner(ctx context.Context, home layout.Home, word string) (*exec.Cmd, error) {
	program, err := wardenProgram(ctx, home, word)
	if folder, absent := os.Stat(home.Data()); absent == nil && os.Geteuid() == 0 && home != layout.Installed {
		if owner := folder.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			program.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
		}
	}
	return program, err
}

// askWarden gives the Warden's program a backup, and decodes its answer.
func askWarden(ctx context.Context, home layout.Home, backup io.Reader, answer any, word string) error {
	program, err := wardenProgram(ctx, home, word)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	source := &watchedReader{Reader: backup}
	program.Stdin, program.Stdout = source, &output
	if err := runWarden(program); err != nil {
		return cmp.Or(source.failure, err)
	}
	return json.Unmarshal(output.Bytes(), answer)
}

// A watchedReader keeps why it broke off, of which a program sees only an early end.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(into []byte) (int, error) {
	length, err := r.Reader.Read(into)
	if err != io.EOF {
		r.failure = err
	}
	return length, err
}
