package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The limits of one app.
const (
	maxDomains   = 50
	maxProcesses = 16
	maxRoutes    = 64
	maxPaths     = 16 // of each kind
	maxCommand   = 4 << 10
	maxRaw       = 16 << 10

	minAppMemory = 8 << 20
	maxAppSize   = 1 << 40
	minCores     = 0.01
	maxCores     = 1024
)

var (
	appName     = LazyPattern(`^[a-z][a-z0-9-]{0,27}$`)
	processName = LazyPattern(`^[a-z][a-z0-9_-]{0,27}$`)
	userName    = LazyPattern(`^[A-Za-z_][\w.-]{0,31}$`)
	healthPath  = LazyPattern(`^/([\w.~?&=,+:@-][\w.~?&=,+:@/-]{0,199})?$`)
)

// CheckAppName refuses what cannot name an app, and so a user, a unit and a file.
func CheckAppName(name string) error {
	if !appName().MatchString(name) {
		return errors.New("an app's name is up to 28 lower-case letters, digits and dashes, and begins with a letter")
	}
	return nil
}

// ParseApp reads an app.toml, checks all that needs no machine, and fills in what it leaves out.
func ParseApp(content []byte) (App, error) {
	var written struct {
		App
		Env map[string]literal `toml:"env"`
	}
	if err := decodeTOML(content, &written); err != nil {
		return App{}, err
	}
	app := &written.App
	app.Text = string(content)
	for _, check := range []func() error{
		app.checkNames, app.checkPlaces, app.checkDomains, app.checkProcesses,
		func() error { return app.takeEnv(written.Env) },
		app.checkRoutes, app.checkProxy, app.checkSandbox, app.checkPurpose,
	} {
		if err := check(); err != nil {
			return App{}, err
		}
	}
	return *app, nil
}

// FaultAt gives an error the line of the value that a path of keys leads to. An item's key is its index.
func (a App) FaultAt(err error, place ...string) error {
	if err == nil {
		return nil
	}
	return faultAt([]byte(a.Text), place, err)
}

// ProcessPlace returns the path of keys to a field of a process, in whichever form it was written.
func (a App) ProcessPlace(process, key string) []string {
	if slices.ContainsFunc(entriesOf([]byte(a.Text)), func(e entry) bool { return strings.EqualFold(e.place[0], "command") }) {
		return []string{key}
	}
	return []string{"processes", process, key}
}

func overLimit(most int) error { return fmt.Errorf("there are more than %d; use fewer", most) }

func (a *App) checkNames() error {
	if a.Name == Dashboard {
		return a.FaultAt(errors.New("this name is kept for Aromba's own dashboard; choose another"), "name")
	} else if err := CheckAppName(a.Name); err != nil {
		return a.FaultAt(err, "name")
	}
	if a.User = cmp.Or(a.User, AppUser(a.Name)); !userName().MatchString(a.User) {
		return a.FaultAt(fmt.Errorf("%.40q is not a user's name; leave this out, and the app gets a user of its own", a.User), "user")
	}
	return nil
}

func (a *App) checkProcesses() error {
	switch {
	case a.Command != "" && len(a.Processes) > 0:
		return a.FaultAt(errors.New("there are named processes too; move this under [processes.web]"), "command")
	case a.Command != "":
		a.Processes = map[string]Process{Web: {a.Command, a.Port, a.Health}}
		a.Command, a.Port, a.Health = "", 0, ""
	case a.Port != 0:
		return a.FaultAt(errNoCommand, "port")
	case a.Health != "":
		return a.FaultAt(errNoCommand, "health")
	case len(a.Processes) > maxProcesses:
		return a.FaultAt(overLimit(maxProcesses), "processes")
	}
	holders := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(a.Processes)) {
		process := a.Processes[name]
		if !processName().MatchString(name) {
			return a.FaultAt(errors.New("a process's name is up to 28 lower-case letters, digits, dashes and underscores, and begins with a letter"), "processes", name)
		} else if name == "build" || name == "fetch" {
			return a.FaultAt(errors.New("this name is kept for a step of a deploy; choose another"), "processes", name)
		}
		key, err := process.check()
		if holder, taken := holders[process.Port]; err == nil && taken && process.Port != 0 {
			key, err = "port", fmt.Errorf("the process %s has this port; choose another, or leave it out", holder)
		}
		if err != nil {
			return a.FaultAt(err, a.ProcessPlace(name, key)...)
		}
		a.Processes[name] = process
		holders[process.Port] = name
	}
	return nil
}

var errNoCommand = errors.New("this belongs to a command; put it beside one")

func (p *Process) check() (key string, err error) {
	switch p.Command = strings.TrimSpace(p.Command); {
	case p.Command == "":
		return "command", errors.New(`say what starts it, like command = "node server.js"`)
	case len(p.Command) > maxCommand || !IsLine(p.Command):
		return "command", fmt.Errorf("a command is one line of up to %d KiB; put more in a script", maxCommand>>10)
	case p.Port != 0 && (p.Port < 1024 || p.Port > 65535):
		return "port", errors.New("use a port from 1024 to 65535, or leave this out and listen on $PORT")
	case p.Health != "" && !healthPath().MatchString(p.Health):
		return "health", fmt.Errorf(`%.80q is not a plain path; write it like "/healthz"`, p.Health)
	}
	return "", nil
}

func (a *App) checkProxy() error {
	return cmp.Or(
		a.FaultAt(cleanLines(&a.Proxy.RawServer, maxRaw), "proxy", "raw_server"),
		a.FaultAt(cleanLines(&a.Proxy.RawHTTP, maxRaw), "proxy", "raw_http"),
	)
}

// cleanLines is for a value that may have several lines, which an editor may have ended with CRLF.
func cleanLines(text *string, most int) error {
	if *text = strings.ReplaceAll(*text, "\r\n", "\n"); len(*text) > most {
		return fmt.Errorf("it is over the limit of %d KiB; shorten it", most>>10)
	} else if !IsLine(strings.NewReplacer("\n", "", "\t", "").Replace(*text)) {
		return errors.New("it has a control character, which could hide other text; remove that")
	}
	return nil
}

func (a *App) checkSandbox() error {
	box := &a.Sandbox
	switch box.Level = cmp.Or(strings.ToLower(box.Level), Standard); {
	case box.Level != NoSandbox && box.Level != Standard && box.Level != Strict:
		return a.FaultAt(fmt.Errorf(`%.40q is not a level; use "none", "standard" or "strict"`, box.Level), "sandbox", "level")
	case box.Memory != nil && (box.Memory.Bytes < minAppMemory || box.Memory.Bytes > maxAppSize):
		return a.FaultAt(errors.New(`use a size from "8MiB" to "1TiB"`), "sandbox", "memory")
	case box.CPU != 0 && !(box.CPU >= minCores && box.CPU <= maxCores):
		return a.FaultAt(fmt.Errorf("write a number of cores from %v to %v", minCores, maxCores), "sandbox", "cpu")
	case box.Level == NoSandbox && len(box.ROPaths) > 0:
		return a.FaultAt(errors.New(`with no sandbox nothing is made read-only; use level = "standard", or leave this out`), "sandbox", "ro_paths")
	}
	seen := map[string]bool{}
	check := func(key string, paths []string) (err error) {
		if len(paths) > maxPaths {
			return a.FaultAt(overLimit(maxPaths), "sandbox", key)
		}
		for i := range paths {
			if paths[i], err = a.fromWorkdir(paths[i]); err == nil && seen[paths[i]] {
				err = fmt.Errorf("%s is named twice; keep one", paths[i])
			}
			seen[paths[i]] = true
			if err != nil {
				return a.FaultAt(err, "sandbox", key, strconv.Itoa(i))
			}
		}
		return nil
	}
	return cmp.Or(check("rw_paths", box.RWPaths), check("ro_paths", box.ROPaths))
}

// checkPurpose refuses a manifest that would do nothing, or has parts that would.
func (a *App) checkPurpose() error {
	servesNothing := len(a.Routes) == 0 && strings.TrimSpace(a.Proxy.RawServer) == ""
	switch {
	case a.IsRouter() && servesNothing:
		return errors.New("it has nothing to run or serve; add a command, a workdir with a site's files, or [[routes]] to other apps")
	case a.IsRouter() && len(a.Domains) == 0:
		return a.FaultAt(errors.New(`a router needs a domain, like domains = ["example.com"]`), "domains")
	case len(a.Domains) > 0 && servesNothing:
		return a.FaultAt(errors.New(`no process gets the requests; name one "web", or add [[routes]]`), "domains")
	case a.IsRouter() && !a.HasOwnUser():
		return a.FaultAt(errRunsNothing, "user")
	case a.IsRouter() && len(a.Env) > 0:
		return a.FaultAt(errRunsNothing, "env")
	case a.IsRouter() && len(a.Sandbox.RWPaths)+len(a.Sandbox.ROPaths) > 0:
		return a.FaultAt(errRunsNothing, "sandbox")
	}
	return nil
}

var errRunsNothing = errors.New("a router runs nothing; leave this out, or add a command")
