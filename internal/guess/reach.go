package guess

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aromba/manifests"
)

var systemPath = []string{"/usr/local/bin", "/usr/bin", "/bin"}

// hiddenPlaces are those of the standard sandbox in which a runtime may lie.
var hiddenPlaces = []string{"/home", "/root", "/opt", "/srv", "/var/www"}

// needProgram makes sure that the app finds a program where whoever asks does.
func (a *App) needProgram(program, debianPackage string) {
	found, err := exec.LookPath(program)
	real, _ := filepath.EvalSymlinks(found)
	// Root's own home can be shown to no app.
	if err != nil || manifests.Within(real, "/root") {
		if !slices.ContainsFunc(systemPath, func(folder string) bool { return isOutsideRoots(filepath.Join(folder, program)) }) {
			a.First = append(a.First, "apt-get install "+debianPackage)
		}
		return
	}
	isOnSystemPath := slices.Contains(systemPath, filepath.Dir(found)) || slices.Contains(systemPath, filepath.Dir(real))
	if a.needRuntime(real) || !isOnSystemPath && filepath.Base(real) == program {
		a.path = append(a.path, filepath.Dir(real))
	}
}

func isOutsideRoots(program string) bool {
	real, err := filepath.EvalSymlinks(program)
	return err == nil && !manifests.Within(real, "/root")
}

// needRuntime reports whether a program would be hidden, and if so shows the folder that it was installed in.
func (a *App) needRuntime(program string) bool {
	top := filepath.Dir(program)
	if filepath.Base(top) == "bin" {
		top = filepath.Dir(top)
	}
	if manifests.Within(top, a.Folder) || !slices.ContainsFunc(hiddenPlaces, func(place string) bool { return manifests.Within(top, place) }) {
		return false
	}
	// As uv keeps a link for each minor version, beside the versions themselves.
	if real, err := filepath.EvalSymlinks(top); err == nil && real != top {
		top = filepath.Dir(real)
	}
	if !slices.ContainsFunc(a.Runtimes, func(shown string) bool { return manifests.Within(top, shown) }) {
		a.Runtimes = append(a.Runtimes, top)
	}
	return true
}

// checkAccess finds folders that only their owner may enter. nginx has no sandbox to bring it past those above.
func (a *App) checkAccess() {
	isClosed := func(folder string, needed os.FileMode) bool {
		info, err := os.Stat(folder)
		return err == nil && info.Mode()&needed != needed
	}
	if isClosed(a.Folder, 0o005) {
		a.note("Other users may not read this folder, and so neither may the app. Make any secret files private, and open the rest with \"chmod -R o+rX\".")
	}
	var closed []string
	for folder := filepath.Dir(a.Folder); folder != "/" && a.static != ""; folder = filepath.Dir(folder) {
		if isClosed(folder, 0o001) {
			closed = append(closed, folder)
		}
	}
	if closed != nil {
		a.note("nginx may not enter %s. Move the site to /srv, or let every user pass with \"chmod o+x\".", strings.Join(closed, " or "))
	}
}
