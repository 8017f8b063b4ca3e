package decoys

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"aromba/warden/decoys/lookout"
)

// Watch runs the lookout until ctx ends, and returns why it ended. It calls watching once no opening
// can be missed, and opened for each. A decoy that has come to be in a git work tree is removed instead.
func (s Set) Watch(ctx context.Context, program string, watching func(), opened func(Decoy, lookout.Opening)) error {
	command := exec.Command(program)
	for _, decoy := range s {
		if inWorkTree(decoy.Path) {
			Set{decoy}.Remove()
		} else if handle := decoy.Open(); handle != nil {
			command.ExtraFiles = append(command.ExtraFiles, handle)
		}
	}
	if len(command.ExtraFiles) == 0 {
		return errors.New("none is in place")
	}
	command.Args = append(command.Args, strconv.Itoa(os.Getpid()), strconv.Itoa(len(command.ExtraFiles)))
	command.Dir, command.Env, command.Stderr = "/", []string{"GOMAXPROCS=1", "GOGC=10"}, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, inError := command.StdinPipe()
	stdout, outError := command.StdoutPipe()
	err := errors.Join(inError, outError, command.Start())
	for _, handle := range command.ExtraFiles {
		handle.Close()
	}
	if err != nil {
		return fmt.Errorf("the lookout cannot be started: %w", err)
	}
	defer command.Wait()
	defer command.Process.Kill()
	defer context.AfterFunc(ctx, func() { command.Process.Kill() })()

	lines := bufio.NewReader(stdout)
	line, err := lines.ReadString('\n')
	if err == nil && line != lookout.Ready {
		return errors.New(strings.TrimSpace(line))
	} else if err == nil {
		watching()
	}
	for err == nil {
		line, err = lines.ReadString('\n')
		opening, _ := lookout.Parse(line)
		at := slices.IndexFunc(s, func(decoy Decoy) bool { return decoy.Is(opening.Path, opening.Size, opening.Modified) })
		if at >= 0 && inWorkTree(s[at].Path) {
			s[at : at+1].Remove()
		} else if at >= 0 {
			opened(s[at], opening)
		}
	}
	return errors.New("the lookout has stopped")
}
