package hosting

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/apps"
)

func (w *work) step(format string, values ...any) {
	doing := fmt.Sprintf(format, values...)
	w.mutex.Lock()
	w.doing[w.name] = doing
	w.mutex.Unlock()
	w.Progress(doing)
}

func (w *work) note(format string, values ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, values...))
}

// keepTelling repeats the latest progress until it is ended. Only a telling that fails shows that
// the terminal has gone, and a process or a build may be silent for minutes.
func (w *work) keepTelling() (end func()) {
	var mutex sync.Mutex
	var repeating sync.WaitGroup
	tell, latest, ended := w.Progress, "Checking", make(chan struct{})
	w.Progress = func(how string) {
		mutex.Lock()
		defer mutex.Unlock()
		latest = how
		tell(how)
	}
	repeating.Go(func() {
		for {
			select {
			case <-ended:
				return
			case <-time.After(500 * time.Millisecond):
				mutex.Lock()
				tell(latest)
				mutex.Unlock()
			}
		}
	})
	return func() {
		close(ended)
		repeating.Wait()
	}
}

// advice is what an owner should know of a version, though it is allowed.
func advice(v apps.Version) (notes []string) {
	if v.App.IsRouter() {
		notes = append(notes, "The apps under a router share one origin: in a browser, each can read the others' pages and cookies.")
	}
	if v.App.Sandbox.Level == manifests.NoSandbox && len(v.App.Processes) > 0 && v.Kept.Unit == "" {
		notes = append(notes, "It has no sandbox, so it sees all that any user of this machine may.")
	}
	for _, path := range v.App.Sandbox.RWPaths {
		if isAnothers(path, v.App.User) {
			notes = append(notes, fmt.Sprintf("%s belongs to another user. For the app to write there, run: chown -R %s %[1]q", path, v.App.User))
		}
	}
	for _, route := range v.App.Routes {
		folder := apps.Mount{Route: route, Of: v}.Folder()
		if route.Path == "/" && route.Static != "" && v.Kept.Site == "" && isThere(folder, unix.O_DIRECTORY) && !isThere(folder+"/index.html", 0) {
			notes = append(notes, fmt.Sprintf("%s has no index.html, so the site has no front page. If its pages lie deeper, name that folder as a route's static.", folder))
		}
	}
	return notes
}

// howToWrite is empty unless an app runs in a workdir that it cannot write to, which owners seldom expect.
func howToWrite(v apps.Version) string {
	if len(v.App.Processes) == 0 || v.App.Source != "" || !v.App.HasOwnUser() || v.App.Sandbox.RWPaths != nil || !isAnothers(v.App.Workdir, v.App.User) {
		return ""
	}
	return fmt.Sprintf("It can write to $HOME, but not in %s. To let it, give it the part that it needs: chown -R %s FOLDER", v.App.Workdir, v.App.User)
}

// isAnothers reports whether a path is there, and its owner keeps a user from writing to it.
func isAnothers(path, user string) bool {
	writer, _ := lookUp(user)
	file, err := os.Lstat(path)
	return err == nil && writer.uid != 0 && int(file.Sys().(*syscall.Stat_t).Uid) != writer.uid && file.Mode()&0o002 == 0
}
