package guess

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/testbed"
)

// A stranger's files choose commands, and nothing else of the manifest.
func FuzzAFolderAddsNoKey(f *testing.F) {
	f.Add("web: node a.js\r\nworker: a \"b\"\nuser = \"root\"", `{"main": "a.js", "scripts": {"start": "node a.js"}}`, "app = Flask(__name__)")
	f.Add("", "", "api = FastAPI()")
	f.Fuzz(func(t *testing.T, procfile, nodePackage, python string) {
		folder := t.TempDir()
		for name, text := range (files{"Procfile": procfile, "package.json": nodePackage, "app.py": python, "requirements.txt": python}) {
			testbed.Write(t, folder, name, text)
		}
		app, err := Look(folder)
		var manifest map[string]any
		// "aromba app init" checks a manifest before it writes one.
		if err != nil || toml.Unmarshal([]byte(app.Manifest()), &manifest) != nil {
			t.Skip()
		}
		for key := range manifest {
			if !strings.Contains(" name workdir command processes env routes sandbox ", " "+key+" ") {
				t.Errorf("it has %s:\n%s", key, app.Manifest())
			}
		}
	})
}
