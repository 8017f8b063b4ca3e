package guess

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/manifests"
)

type files = map[string]string

func look(t *testing.T, folder string, content files) string {
	t.Helper()
	for name, text := range content {
		testbed.Write(t, folder, name, text)
	}
	app, err := Look(folder)
	testbed.Must(t, err)
	text := app.Manifest()
	if _, err := manifests.ParseApp([]byte(strings.Replace(text, `workdir = "."`, `workdir = "/srv/a"`, 1))); err != nil {
		t.Errorf("%v in:\n%s", err, text)
	}
	return text + strings.Join(append(app.First, app.Notes...), "\n")
}

func TestGuesses(t *testing.T) {
	const packages = ".venv/lib/python3.11/site-packages/"
	for _, test := range []struct {
		content files
		want    []string
	}{
		{files{"package.json": "\ufeff{\"scripts\": {\"start\": \"node src/a.js\"},\r\n\"dependencies\": {\"a\": \"1\"}}", ".env": ""},
			[]string{`command = "node src/a.js"`, "NODE_ENV", `env_file = ".env"`, "npm install"}},
		{files{"package.json": `{"scripts": {"start": "next start", "build": "next build"}}`}, []string{`command = "npm start"`, "npm run build"}},
		{files{"package.json": `{"main": "./lib/a.js"}`, "lib/a.js": ""}, []string{`command = "node lib/a.js"`}},
		{files{"package.json": `{"main": "a b\"; c"}`, `a b"; c`: "", "index.js": ""}, []string{`command = "node index.js"`}},
		{files{"package.json": `{"scripts": {"dev": "vite", "build": "vite build"}}`, "index.html": ""}, []string{`static = "dist"`, "spa_fallback", "npm run build"}},
		{files{"package.json": `{}`, "index.html": "", "app.js": ""}, []string{`static = "."`}},
		{files{"manage.py": "", "mysite/wsgi.py": "", "package.json": `{"scripts": {"start": "a"}}`, ".venv/pyvenv.cfg": "", packages + "django/a": ""},
			[]string{`".venv/bin/python -m gunicorn --bind 127.0.0.1:$PORT --threads 4 mysite.wsgi"`, "pip install gunicorn\n", "ALLOWED_HOSTS"}},
		{files{"app/main.py": "import fastapi\r\napi: App = fastapi.FastAPI()\r\n", "venv/pyvenv.cfg": "", "requirements.txt": ""},
			[]string{`"venv/bin/python -m uvicorn --port $PORT app.main:api"`, "pip install uvicorn -r requirements.txt"}},
		{files{"app/__init__.py": "def create_app():\n  return Flask(__name__)", ".venv/pyvenv.cfg": ""}, []string{`'app:create_app()'"`, "pip install gunicorn flask"}},
		{files{"server.py": ""}, []string{`command = "python3 server.py"`}},
		{files{"go.mod": "module example.com/you/shop/v2\n", "main.go": "", "shop": "\x7fELF"}, []string{`command = "./shop"`}},
		{files{"go.mod": "module shop\n", "cmd/migrate/main.go": "", "cmd/server/main.go": ""}, []string{`command = "./bin/server"`, "go build -o bin/server ./cmd/server"}},
		{files{"Procfile": "# a: b\r\nweb: gunicorn \"a:b\"\r\nWorker:\tcelery\r\nrelease: migrate\r\n", ".venv/pyvenv.cfg": ""},
			[]string{"[processes.web]\ncommand = \"gunicorn \\\"a:b\\\"\"", "[processes.worker]", ".venv/bin:/usr/local/bin", "release step"}},
		{files{"public/index.html": ""}, []string{`static = "public"`}},
	} {
		testbed.Has(t, look(t, t.TempDir(), test.content), test.want...)
	}
}

func TestNames(t *testing.T) {
	for folder, want := range map[string]string{"My Shop.example.com": "my-shop-example-com", "2048_game": "game", "店": "app", "dashboard": "my-dashboard",
		strings.Repeat("a", 27) + "-b": strings.Repeat("a", 27)} {
		if got := nameFor("/srv/" + folder); got != want {
			t.Errorf("%s is named %s", folder, got)
		}
	}
}

func TestAHiddenPythonIsShown(t *testing.T) {
	folder := t.TempDir()
	testbed.Must(t, os.MkdirAll(folder+"/.venv/bin", 0o755), os.Symlink("python3", folder+"/.venv/bin/python"), os.Symlink("/home/ann/.pyenv/versions/3.12/bin/python3", folder+"/.venv/bin/python3"))
	testbed.Has(t, look(t, folder, files{"main.py": "", ".venv/pyvenv.cfg": ""}), `ro_paths = ["/home/ann/.pyenv/versions/3.12"]`)
}

func TestOnlyTheFoldersOwnPlainFilesAreRead(t *testing.T) {
	folder := t.TempDir()
	testbed.Must(t, os.Symlink(testbed.Write(t, t.TempDir(), "private", "root: hush"), filepath.Join(folder, "Procfile")), syscall.Mkfifo(filepath.Join(folder, "package.json"), 0o644))
	if app, err := Look(folder); err == nil {
		t.Errorf("it guessed:\n%s", app.Manifest())
	}
}
