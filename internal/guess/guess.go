// Package guess writes a first manifest from what an app's folder holds.
//
// The folder may be another user's, and root may be asking. So nothing in it is run, and only plain
// files are read, up to a limit.
package guess

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"aromba/manifests"
)

// An App is what a folder seems to hold.
type App struct {
	Folder, Name string
	Domains      []string
	// Kind is such as "a Django project".
	Kind string
	// First has the commands that must be run before the app can be applied, and Notes what else to know.
	First, Notes []string
	// EnvFile and Runtimes are guesses that the app may be refused. Runtimes are folders that the sandbox would hide.
	EnvFile  string
	Runtimes []string

	processes []process
	// static is the folder of a site's files.
	static string
	isSPA  bool
	env    []string
	// path has folders to look for programs in, before the system's.
	path []string
}

type process struct{ name, command string }

// Look guesses what is in a folder, which is a full path.
func Look(folder string) (App, error) {
	app := App{Folder: folder, Name: nameFor(folder)}
	for _, recognise := range []func() bool{app.procfile, app.django, app.node, app.python, app.goModule, app.site} {
		if !recognise() {
			continue
		} else if app.static == "" && app.has(".env") {
			app.EnvFile = ".env"
		}
		app.checkAccess()
		return app, nil
	}
	return app, errors.New("it has no Procfile, package.json, Python app, go.mod or index.html")
}

var notInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

func nameFor(folder string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(filepath.Base(folder)), "-"), "-")
	if name = strings.TrimRight(fmt.Sprintf("%.28s", name), "-"); name == manifests.Dashboard {
		return "my-" + name
	}
	return cmp.Or(name, "app")
}

// Serves makes it an app of one command.
func (a *App) Serves(kind, command string) bool {
	a.Kind, a.processes = kind, []process{{manifests.Web, command}}
	return true
}

func (a *App) note(format string, values ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, values...))
}

// Manifest returns the text of its app.toml.
func (a App) Manifest() string {
	lines := []string{fmt.Sprintf("# This looked like %s. After a change: aromba app apply", a.Kind),
		"name = " + strconv.Quote(a.Name), `workdir = "." # the folder that this file is in`}
	add := func(more ...string) { lines = append(lines, more...) }
	if len(a.Domains) > 0 {
		add("domains = " + list(a.Domains))
	} else {
		add("# domains = " + list([]string{a.Name + ".example.com"}))
	}
	if a.EnvFile != "" {
		add("env_file = " + strconv.Quote(a.EnvFile) + " # read at each apply and restart")
	}
	if len(a.processes) > 0 {
		add("", "# It must listen on $PORT. It runs as "+manifests.AppUser(a.Name)+", and can write to $HOME and to what that user owns here.")
	}
	for i, process := range a.processes {
		if len(a.processes) > 1 || process.name != manifests.Web {
			add(strings.Repeat("\n", min(i, 1)) + "[processes." + process.name + "]")
		}
		add("command = " + strconv.Quote(process.command))
		if process.name == manifests.Web {
			add(`# health = "/healthz" # a path that must answer before a new version gets any traffic`)
		}
	}
	env := a.env
	if len(a.path) > 0 {
		env = append(slices.Clip(env), "PATH = "+strconv.Quote(strings.Join(slices.Concat(a.path, systemPath), ":")))
	}
	if len(env) > 0 {
		add("", "[env] # not for secrets: aromba app secret "+a.Name+" KEY")
		add(env...)
	}
	if a.static != "" {
		add("", "[[routes]]", `path = "/"`, "static = "+strconv.Quote(a.static))
	}
	if a.isSPA {
		add("spa_fallback = true # a path with no file gets index.html")
	}
	if len(a.Runtimes) > 0 {
		add("", "[sandbox]", "ro_paths = "+list(a.Runtimes)+" # its runtime, which would be hidden")
	}
	return strings.Join(lines, "\n") + "\n"
}

func list(items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, strconv.Quote(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (a *App) has(name string) bool { return a.firstOf(name) != "" }

// firstOf returns the first of some names that the folder has.
func (a *App) firstOf(names ...string) string {
	for _, name := range names {
		if _, absent := os.Stat(filepath.Join(a.Folder, name)); absent == nil {
			return name
		}
	}
	return ""
}

// read is empty for anything but a plain file. A link could lead to a secret, which would then be quoted in the manifest.
func (a *App) read(name string) string {
	const most = 1 << 20
	root, err := os.OpenRoot(a.Folder)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, most))
	return manifests.Tidy(string(content))
}

// plainWord can stand in a command as it is.
var plainWord = regexp.MustCompile(`^\w[\w./-]*$`)

// foldersWith returns the folders, one level below a folder, that hold a file.
func (a *App) foldersWith(under, file string) (found []string) {
	entries, _ := os.ReadDir(filepath.Join(a.Folder, under))
	for _, entry := range entries {
		if plainWord.MatchString(entry.Name()) && a.has(filepath.Join(under, entry.Name(), file)) {
			found = append(found, entry.Name())
		}
	}
	return found
}
