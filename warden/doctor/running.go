package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/wire"
)

func (p *Patient) start() string {
	if p.installed() {
		return "systemctl start " + layout.WardenUnit
	}
	return "aromba up"
}

// stop returns once the home is free.
func (p *Patient) stop(signal string) []string {
	switch warden := p.find().warden; {
	case p.installed() && (warden == 0 || warden == p.mainOf(layout.WardenUnit)):
		return []string{"systemctl stop " + layout.WardenUnit}
	case warden != 0:
		return []string{fmt.Sprintf("kill -%s %d && flock %s true", signal, warden, p.shown(p.Home.WardenLock()))}
	}
	return nil
}

func (p *Patient) whileStopped(commands ...string) []string {
	return append(append(p.stop("TERM"), commands...), p.start())
}

func (p *Patient) restart() []string { return p.whileStopped() }

// whileRunning is for a command that asks the Warden.
func (p *Patient) whileRunning(commands ...string) []string {
	if p.isTry() || p.find().warden != 0 {
		return commands
	}
	return append([]string{p.start()}, commands...)
}

// property is empty where systemd does not answer.
func (p *Patient) property(unit, name string) string {
	ctx, stop := context.WithTimeout(context.Background(), p.Wait)
	defer stop()
	command := exec.CommandContext(ctx, "/bin/systemctl", "show", "--value", "--property="+name, unit)
	command.Dir, command.Env = "/", []string{}
	value, _ := command.Output()
	return strings.TrimSpace(string(value))
}

func (p *Patient) units(context.Context) (faults findings) {
	if !p.installed() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Units)) {
		text, err := os.ReadFile(filepath.Join(layout.UnitFolder, name))
		switch {
		case p.property(name, "LoadState") == "masked":
			faults = append(faults, wrong(name+" is masked.", "systemctl unmask "+name, reinstall)...)
		case err != nil:
			faults = append(faults, wrong(name+" is gone.", reinstall)...)
		case !bytes.Equal(text, p.Units[name]):
			faults = append(faults, note(name+" is not as this version writes it.", reinstall)...)
		case strings.Contains(p.property(name, "DropInPaths"), name):
			faults = append(faults, note(name+" is changed by a drop-in.", "systemctl revert "+name)...)
		}
	}
	if p.property(layout.WardenUnit, "UnitFileState") == "disabled" && !p.isDisarmed() {
		faults = append(faults, wrong("Aromba does not start with the server.", "systemctl enable "+layout.WardenUnit)...)
	}
	return or(faults, sound("The units are as they were installed."))
}

func (p *Patient) isDisarmed() bool {
	saved, err := p.state()
	return err == nil && saved.Ladder.Step >= wire.Disarm
}

func (p *Patient) warden(context.Context) findings {
	status, err := p.status()
	switch {
	case err == nil && release.Compare(status.Version, wire.Version) != 0:
		return note("The Warden that runs is of another version than this program.", p.restart()...)
	case err == nil:
		return sound("It answers.")
	case p.find().warden != 0:
		return wrong("It is running, but does not answer.", append(p.stop("KILL"), p.start())...)
	case p.isDisarmed():
		return skipped("It is disarmed.")
	case p.isTry():
		return note("It is not running, as is usual between tries.", "aromba try")
	case p.installed() && slices.Contains([]string{"stop-post", "auto-restart", "failed"}, p.property(layout.WardenUnit, "SubState")):
		return wrong("It fails as it starts. Unless a finding above is why, its log says.", "journalctl --lines=20 --no-pager --unit="+layout.WardenUnit, reinstall)
	}
	return wrong("It is not running.", p.start())
}

func (p *Patient) worker(ctx context.Context) findings {
	if _, err := p.status(); err != nil {
		return skipped(noWarden)
	}
	_, err := ask(ctx, p, p.Home.WorkerForRoot(), wire.GetModels, wire.None{})
	switch worker := p.find().worker; {
	case err == nil:
		return sound("It answers.")
	case worker != 0 && !errors.Is(err, os.ErrNotExist):
		return wrong("It is running, but does not answer. The Warden replaces one that is killed.", fmt.Sprint("kill -KILL ", worker))
	}
	return wrong(`It is down. Unless a finding above is why, "aromba log" says.`, p.restart()...)
}
