package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// An instance is a Warden and its Worker, as the terminal reaches them.
type instance struct {
	home           layout.Home
	warden, worker *wire.Client
	// named is set when the home was given, and so must be given to other commands too.
	named bool
}

// findInstance returns the instance that a command means: the one named, or else the installed
// one, or else the one that "aromba try" uses.
func findInstance(command *cli.Command) (*instance, error) {
	if _, absent := os.Stat(layout.Installed.Config()); absent == nil && command.String("home") == "" {
		return instanceAt(layout.Installed, false), nil
	}
	return privateInstance(command)
}

// privateInstance is findInstance, but passes over an install.
func privateInstance(command *cli.Command) (_ *instance, err error) {
	home := layout.Home(command.String("home"))
	named := home != ""
	if !named {
		home, err = layout.TryHome()
		if err != nil {
			return nil, fmt.Errorf("%w; name a folder with --home", err)
		}
	}
	path, err := filepath.Abs(string(home))
	if err != nil {
		return nil, err
	}
	return instanceAt(layout.Home(resolved(path)), named), nil
}

func instanceAt(home layout.Home, named bool) *instance {
	return &instance{home, wire.NewClient(home.WardenForRoot()), wire.NewClient(home.WorkerForRoot()), named}
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// withInstance makes an action that needs a running instance. If the owner's "aromba try" has
// ended, its instance is started again for the length of the action.
func withInstance(action func(context.Context, *cli.Command, *instance) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		instance, err := findInstance(command)
		if err != nil {
			return err
		}
		_, unused := os.Stat(instance.home.WardenData())
		if unused == nil && !instance.named && instance.home != layout.Installed {
			release, err := instance.hold(ctx)
			if err != nil {
				return err
			}
			defer release()
		}
		return instance.explain(action(ctx, command, instance))
	}
}

// answerTo is the action of a command that takes no arguments, and makes one request of the Warden.
func answerTo[Data any](request wire.Request[wire.None, Data], tell func(*cli.Command, Data) error) cli.ActionFunc {
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		data, err := request.Send(ctx, instance.warden, wire.None{})
		if err != nil {
			return err
		}
		return tell(command, data)
	})
}

// explain adds the next step to a failure to reach the instance.
func (i *instance) explain(err error) error {
	switch {
	case !errors.Is(err, wire.ErrDown):
		return err
	case errors.Is(err, os.ErrPermission) && i.home == layout.Installed:
		return errors.New("only root may use an installed Aromba; try again with sudo")
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("only the user who started Aromba in %s may use it; try again with sudo", i.home)
	case i.running():
		return errors.New("the Worker went down and is being started again; try again")
	case i.home == layout.Installed:
		return fmt.Errorf("it is not running; start it with \"systemctl start %s\", or repair it with \"aromba install\"", layout.WardenUnit)
	case i.named:
		return fmt.Errorf("it is not running in %s; start it with \"aromba up --home %[1]s\"", i.home)
	}
	return errors.New("it is not running; start it with \"aromba try\" or \"aromba up\"")
}

func (i *instance) running() bool {
	conn, err := wire.Connect(i.home.WardenForRoot())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// hold keeps the instance running until release is called or this process ends. It starts the
// instance if need be, with any further words for its Warden.
func (i *instance) hold(ctx context.Context, words ...string) (release func(), err error) {
	var started *exec.Cmd
	// Another command may be starting the same instance, or it may be stopping.
	for deadline := time.Now().Add(10 * time.Second); ; {
		held, err := wire.Hold.Open(ctx, i.warden, wire.None{})
		if err == nil {
			return func() {
				defer held.Close()
				held.(*net.UnixConn).CloseWrite()
				// Waiting lets the next command find the home free.
				if others, _ := held.Read([]byte{0}); others == 0 && started != nil {
					started.Wait()
				}
			}, nil
		} else if errors.Is(err, os.ErrPermission) || time.Now().After(deadline) {
			return nil, i.explain(err)
		}
		if started, err = i.start(words); err != nil {
			return nil, err
		}
	}
}

// start returns the Warden once it is ready, or nothing if the home has another.
func (i *instance) start(words []string) (*exec.Cmd, error) {
	release, err := layout.ThisRelease()
	if err != nil {
		return nil, err
	}
	warden := exec.Command(release.Warden(), append([]string{string(i.home), "while-held"}, words...)...)
	// In a session of its own, Ctrl-C in the chat does not reach it.
	warden.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := warden.StdoutPipe()
	if err != nil {
		return nil, err
	}
	warden.Stderr = warden.Stdout
	if err := warden.Start(); err != nil {
		return nil, noWarden(err)
	}
	said, lines := "", bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		if line == "ready\n" {
			fmt.Fprint(os.Stderr, said)
			go io.Copy(os.Stderr, lines)
			return warden, nil
		}
		said += line
		if err != nil {
			break
		}
	}
	warden.Wait()
	if warden.ProcessState.ExitCode() == wire.AlreadyRunning {
		time.Sleep(20 * time.Millisecond)
		return nil, nil
	}
	return nil, lastWords(said)
}

func noWarden(cause error) error {
	return fmt.Errorf("the Warden cannot be started (%w); it belongs beside this program, where \"make build\" puts it", cause)
}
