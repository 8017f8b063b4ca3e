package guess

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var procfileLine = regexp.MustCompile(`(?m)^([A-Za-z][\w-]*):[ \t]*(\S.*)$`)

func (a *App) procfile() bool {
	for _, line := range procfileLine.FindAllStringSubmatch(a.read("Procfile"), -1) {
		if name, command := strings.ToLower(line[1]), strings.TrimSpace(strings.ReplaceAll(line[2], "\t", " ")); name == "release" {
			a.note("The Procfile's release step is left out. Run it yourself, or begin the web command with it.")
		} else {
			a.processes = append(a.processes, process{name, command})
		}
	}
	if len(a.processes) == 0 {
		return false
	}
	a.Kind = "an app with a Procfile"
	if environment := a.virtualEnvironment(); environment != "" {
		a.path = append(a.path, filepath.Join(a.Folder, environment, "bin"))
	}
	if found, ok := a.nodePackage(); ok {
		a.path = append(a.path, filepath.Join(a.Folder, "node_modules/.bin"))
		a.needNode(found)
	}
	return true
}

type nodePackage struct {
	Main                  string
	Scripts, Dependencies map[string]string
}

func (a *App) nodePackage() (found nodePackage, ok bool) {
	err := json.Unmarshal([]byte(a.read("package.json")), &found)
	return found, err == nil
}

var (
	// npm would only stand between systemd and a plain start like this.
	plainStart = regexp.MustCompile(`^node( [\w./=-]+)+$`)
	// These serve a site only while it is being written.
	devServer = regexp.MustCompile(`^(vite|react-scripts|vue-cli-service|parcel|webpack)\b`)
)

func (a *App) node() bool {
	const kind = "a Node app"
	found, isPackage := a.nodePackage()
	start, entry := found.Scripts["start"], a.firstOf("server.js", "server.mjs")
	// In a site's folder, such names are scripts for the browser.
	if main := path.Clean(found.Main); isPackage && !a.has("index.html") && plainWord.MatchString(main) {
		entry = a.firstOf(main, "server.js", "server.mjs", "index.js", "app.js")
	} else if isPackage && !a.has("index.html") {
		entry = a.firstOf("server.js", "server.mjs", "index.js", "app.js")
	}
	switch {
	case devServer.MatchString(cmp.Or(start, found.Scripts["dev"])) && found.Scripts["build"] != "" && (start != "" || entry == ""):
		a.Kind, a.static, a.isSPA = "a site that is built with npm", "dist", true
		if strings.HasPrefix(start, "react-scripts") {
			a.static = "build"
		}
		if !a.has(a.static + "/index.html") {
			a.First = append(a.First, "npm install", "npm run build")
		}
		return true
	case plainStart.MatchString(start):
		a.Serves(kind, start)
	case start != "":
		a.Serves(kind, "npm start")
	case entry != "":
		a.Serves(kind, "node "+entry)
	default:
		return false
	}
	a.needNode(found)
	if found.Scripts["build"] != "" && a.firstOf("dist", "build", ".next", ".output") == "" {
		a.First = append(a.First, "npm run build")
	}
	return true
}

func (a *App) needNode(found nodePackage) {
	a.env = append(a.env, `NODE_ENV = "production"`)
	a.needProgram("node", "nodejs npm")
	if len(found.Dependencies) > 0 && !a.has("node_modules") {
		a.First = append(a.First, "npm install")
	}
}

var modulePath = regexp.MustCompile(`(?m)^module\s+"?(\S+?)(/v\d+)?"?\s*$`)

func (a *App) goModule() bool {
	module := modulePath.FindStringSubmatch(a.read("go.mod"))
	// Hugo keeps a site's themes in one.
	if module == nil || a.firstOf("hugo.toml", "hugo.yaml") != "" {
		return false
	}
	program, source := path.Base(module[1]), "."
	if commands := a.foldersWith("cmd", "main.go"); !a.has("main.go") && len(commands) > 0 {
		program = path.Base(cmp.Or(a.firstOf("cmd/server", "cmd/web", "cmd/api", "cmd/"+program), commands[0]))
		source = "./cmd/" + program
	}
	if !plainWord.MatchString(program) {
		program = a.Name
	}
	for _, built := range []string{program, "bin/" + program, a.Name, "bin/" + a.Name} {
		if strings.HasPrefix(a.read(built), "\x7fELF") {
			return a.Serves("a Go program", "./"+built)
		}
	}
	a.First = append(a.First, "go build -o bin/"+program+" "+source)
	return a.Serves("a Go program", "./bin/"+program)
}

func (a *App) site() bool {
	index := a.firstOf("dist/index.html", "build/index.html", "_site/index.html", "out/index.html", "index.html", "public/index.html", "site/index.html")
	if index != "" {
		a.Kind, a.static = "a static site", path.Dir(index)
	}
	return index != ""
}
