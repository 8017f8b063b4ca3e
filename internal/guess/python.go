package guess

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// virtualEnvironment returns the name of its folder, if there is one, and shows the Python that it was made from.
func (a *App) virtualEnvironment() string {
	settings := a.firstOf(".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg")
	if settings == "" {
		return ""
	}
	const mostLinks = 8
	program := filepath.Join(a.Folder, path.Dir(settings), "bin/python")
	for range mostLinks {
		target, err := os.Readlink(program)
		if err != nil {
			break
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(program), target)
		}
		program = target
		a.needRuntime(program)
	}
	return path.Dir(settings)
}

// An interpreter is the Python that an app runs with, and where that finds its packages.
type interpreter struct {
	command  string
	packages []string
}

// Its modules are run with -m, since the first lines of a virtual environment's scripts break when it is moved.
func (a *App) interpreter() interpreter {
	system, _ := filepath.Glob("/usr/local/lib/python3*/dist-packages")
	system = append(system, "/usr/lib/python3/dist-packages")
	environment := a.virtualEnvironment()
	if environment == "" {
		if !isOutsideRoots("/usr/bin/python3") {
			a.First = append(a.First, "apt-get install python3")
		}
		return interpreter{"python3", system}
	}
	own := interpreter{command: environment + "/bin/python"}
	for _, version := range a.foldersWith(environment+"/lib", "site-packages") {
		own.packages = append(own.packages, filepath.Join(a.Folder, environment, "lib", version, "site-packages"))
	}
	if strings.Contains(a.read(environment+"/pyvenv.cfg"), "include-system-site-packages = true") {
		own.packages = append(own.packages, system...)
	}
	return own
}

func (i interpreter) has(module string) bool {
	return slices.ContainsFunc(i.packages, func(folder string) bool {
		_, absent := os.Stat(filepath.Join(folder, module))
		return absent == nil
	})
}

// pythonWith returns the command of a Python that has a framework and its server, once the first steps are taken.
func (a *App) pythonWith(framework, server string) string {
	python, wanted := a.interpreter(), server
	if python.has(framework) && python.has(server) {
		return python.command
	} else if python.command == "python3" {
		python, a.First = interpreter{command: ".venv/bin/python"}, append(a.First, "python3 -m venv .venv")
	}
	switch {
	case python.has(framework):
	case a.has("requirements.txt"):
		wanted += " -r requirements.txt"
	default:
		wanted += " " + framework
	}
	a.First = append(a.First, python.command+" -m pip install "+wanted)
	return python.command
}

const gunicorn = " -m gunicorn --bind 127.0.0.1:$PORT --threads 4 "

func (a *App) django() bool {
	projects := a.foldersWith(".", "wsgi.py")
	if !a.has("manage.py") || len(projects) == 0 {
		return false
	}
	a.note("Django needs the domain in ALLOWED_HOSTS, DEBUG = False, and a route with static = \"FOLDER\" for what collectstatic gathers.")
	if a.has("db.sqlite3") {
		a.note("The app cannot write to db.sqlite3 where it is. Have the settings keep it in $HOME.")
	}
	return a.Serves("a Django project", a.pythonWith("django", "gunicorn")+gunicorn+projects[0]+".wsgi")
}

var (
	pythonEntries = strings.Fields("main.py app.py server.py wsgi.py asgi.py application.py api.py app/main.py app/__init__.py src/main.py src/app.py")
	webObject     = regexp.MustCompile(`(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)?(Flask|FastAPI)\(`)
	flaskFactory  = regexp.MustCompile(`(?ms)^def (create_app|make_app)\(.*\bFlask\(`)
)

func (a *App) python() bool {
	for _, entry := range pythonEntries {
		source := a.read(entry)
		module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(entry, ".py"), "/__init__"), "/", ".")
		switch object, factory := webObject.FindStringSubmatch(source), flaskFactory.FindStringSubmatch(source); {
		case object != nil && object[2] == "FastAPI":
			return a.Serves("a FastAPI app", a.pythonWith("fastapi", "uvicorn")+" -m uvicorn --port $PORT "+module+":"+object[1])
		case object != nil:
			return a.Serves("a Flask app", a.pythonWith("flask", "gunicorn")+gunicorn+module+":"+object[1])
		case factory != nil:
			return a.Serves("a Flask app", a.pythonWith("flask", "gunicorn")+gunicorn+"'"+module+":"+factory[1]+"()'")
		}
	}
	entry := a.firstOf("server.py", "app.py", "main.py")
	return entry != "" && a.Serves("a Python program", a.interpreter().command+" "+entry)
}
