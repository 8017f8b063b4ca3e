package hosting

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

// List returns every app that is applied or has a manifest. It starts no program.
func (h *Host) List() []wire.App {
	applied, list := h.applied(), []wire.App{}
	for _, name := range h.names(applied) {
		list = append(list, h.summary(name, applied))
	}
	return list
}

func (h *Host) names(applied map[string]apps.Version) []string {
	names := slices.Collect(maps.Keys(applied))
	if folder, err := os.Open(h.home.AppManifests()); err == nil {
		files, _ := folder.Readdirnames(2 * wire.MaxApps)
		folder.Close()
		for _, file := range files {
			if name, isManifest := strings.CutSuffix(file, ".toml"); isManifest && manifests.CheckAppName(name) == nil {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Find returns an app as List does.
func (h *Host) Find(name string) (wire.App, error) {
	if err := checkName(name); err != nil {
		return wire.App{}, err
	}
	app := h.summary(name, h.applied())
	if _, err := os.Lstat(h.home.AppManifest(name)); err != nil && app.State == wire.AppDraft && app.Doing == "" {
		return wire.App{}, wire.Errorf(wire.Missing, "there is no app named %s", name)
	}
	return app, nil
}

func (h *Host) summary(name string, applied map[string]apps.Version) wire.App {
	h.mutex.Lock()
	doing := h.doing[name]
	h.mutex.Unlock()
	v, isApplied := applied[name]
	if !isApplied {
		return wire.App{Name: name, State: wire.AppDraft, Doing: doing}
	}
	text, _, unread := h.readManifest(name)
	app := wire.App{Name: name, State: wire.AppRunning, Domains: v.App.Domains, Addresses: addressesOf(v, applied), User: v.App.User, Sandbox: v.App.Sandbox.Level,
		Version: v.Number, Applied: v.Time, Source: v.App.Source, Commit: v.Commit, Certified: h.certifiedUntil(v), Doing: doing,
		Edited: unread == nil && string(text) != v.App.Text, AtTerminal: isForTerminal(v.App), Adopted: v.Kept.Unit+v.Kept.Site != ""}
	for _, route := range v.App.Routes {
		if v.App.IsRouter() && !slices.Contains(app.Routed, route.To) {
			app.Routed = append(app.Routed, route.To)
		}
	}
	if v.Stopped {
		app.State = wire.AppStopped
	}
	for _, name := range slices.Sorted(maps.Keys(v.App.Processes)) {
		process := wire.AppProcess{Name: name, Unit: v.Unit(name), State: wire.AppRunning}
		if v.App.Listens(name) {
			process.Port = v.Ports[name]
		}
		switch {
		case v.Stopped:
			process.State = wire.AppStopped
		case isUp(process.Unit):
		case doing != "":
			process.State, app.State = wire.AppStarting, wire.AppStarting
		default:
			process.State, app.State = wire.AppFailing, wire.AppFailing
		}
		app.Processes = append(app.Processes, process)
	}
	return app
}

// addressesOf returns where an app is served.
func addressesOf(v apps.Version, applied map[string]apps.Version) (addresses []string) {
	add := func(site apps.Version, path string) {
		for _, domain := range site.App.Domains {
			scheme := "http://"
			if site.IsCertified(domain) {
				scheme = "https://"
			}
			addresses = append(addresses, scheme+domain+path)
		}
	}
	add(v, "")
	for _, router := range routersOf(v.App.Name, applied) {
		for _, route := range router.App.Routes {
			if route.To == v.App.Name {
				add(router, strings.TrimSuffix(route.Path, "/")+"/")
			}
		}
	}
	return addresses
}

// Show is Examine for one app.
func (h *Host) Show(ctx context.Context, name string) (wire.AppDetail, error) {
	if err := checkName(name); err != nil {
		return wire.AppDetail{}, err
	}
	details, err := h.Examine(ctx, name)
	if err != nil {
		return wire.AppDetail{}, err
	}
	return details[0], nil
}

// Examine tells all of an app, or of every one if none is named, and tries their health checks.
func (h *Host) Examine(ctx context.Context, name string) (details []wire.AppDetail, err error) {
	applied, names, ask := h.applied(), []string{name}, statesOf
	if name == "" {
		names, ask = h.names(applied), h.statesOfAll
	} else if err := checkName(name); err != nil {
		return nil, err
	} else if _, _, err := h.readManifest(name); err != nil && h.recordOf(name).History == nil {
		return nil, err
	}
	type examined struct {
		app     int
		process *wire.AppProcess
	}
	var running []examined
	var units []string
	for i, name := range names {
		known := h.recordOf(name)
		detail := wire.AppDetail{App: h.summary(name, applied), Names: slices.Sorted(maps.Keys(known.Secrets)), History: slices.Clone(known.History), Back: known.back().Number}
		if known.Current.Number != 0 {
			detail.Digest = digestOf(known.Current.App.Text)
		}
		slices.Reverse(detail.History)
		for j := 0; j < len(detail.Processes) && detail.State != wire.AppStopped && detail.Doing == ""; j++ {
			running, units = append(running, examined{i, &detail.Processes[j]}), append(units, detail.Processes[j].Unit)
		}
		details = append(details, detail)
	}
	states, err := ask(ctx, units)
	if err != nil {
		return nil, err
	}
	var checks sync.WaitGroup
	for i, each := range running {
		each.process.Restarts, _ = strconv.Atoi(states[i]["NRestarts"])
		each.process.Memory, _ = strconv.ParseInt(states[i]["MemoryCurrent"], 10, 64)
		each.process.Since, _ = time.Parse("Mon 2006-01-02 15:04:05 MST", states[i]["ExecMainStartTimestamp"])
		checks.Go(func() { each.process.Fault = faultOf(ctx, applied[names[each.app]], each.process.Name, states[i]) })
	}
	checks.Wait()
	for _, each := range running {
		if each.process.Fault != "" {
			each.process.State, details[each.app].State = wire.AppFailing, wire.AppFailing
		}
	}
	return details, nil
}

// faultOf says what is wrong with a process, in words that follow its name.
func faultOf(ctx context.Context, v apps.Version, process string, state unitState) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if state["ActiveState"] == "inactive" {
		return "was stopped, and not by Aromba; start the app"
	} else if !state.isRunning() {
		return state.ending()
	} else if !v.App.Listens(process) {
		return ""
	} else if _, fault := examine(ctx, v, process); fault != nil {
		return fault.Error()
	}
	return ""
}
