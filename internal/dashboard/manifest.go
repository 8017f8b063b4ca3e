package dashboard

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"aromba/internal/dashboard/door"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

// A manifestFile is an app's manifest as it lies in the shared folder. It has no digest if there is none.
type manifestFile struct {
	Text, Digest string
	// Fault says why one that is there cannot be read.
	Fault error
}

func (s *site) readManifest(name string) manifestFile {
	if manifests.CheckAppName(name) != nil {
		return manifestFile{}
	}
	file, err := os.OpenFile(s.home.AppManifest(name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return manifestFile{}
	}
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, manifests.MaxSize+1))
	}
	if err == nil {
		_, err = manifests.Text(content)
	}
	if err != nil {
		return manifestFile{Fault: fmt.Errorf("the manifest cannot be read (%w); apply it again at the terminal", err)}
	}
	return manifestFile{Text: string(content), Digest: fmt.Sprintf("%x", sha256.Sum256(content))}
}

// writeManifest replaces the file by a rename, since one that root has saved cannot be written to.
func (s *site) writeManifest(app manifests.App) error {
	draft := filepath.Join(s.home.AppManifests(), "."+rand.Text())
	defer os.Remove(draft)
	err := layout.Save(draft, []byte(app.Text), 0o640)
	if err == nil {
		err = os.Rename(draft, s.home.AppManifest(app.Name))
	}
	if err != nil {
		return fmt.Errorf(`the manifest cannot be saved (%w); run "aromba doctor" on the server`, err)
	}
	return layout.SyncFolder(s.home.AppManifests())
}

// isLocked reports whether an app is changed only at the terminal. It is the Warden that sees to that.
func isLocked(app wire.App, file manifestFile) bool {
	parsed, err := manifests.ParseApp([]byte(file.Text))
	return app.AtTerminal || err == nil && !parsed.HasOwnUser()
}

const (
	spareRows = 4
	maxRows   = 500
)

// An editor is a manifest's text, with the line of its fault marked.
type editor struct {
	// Base is the digest of the file that the text is an edit of.
	Text, Base string
	Rows       []int
	Fault      string
	Line       int
	Culprit    string
}

var lineOfFault = regexp.MustCompile(`^(?:\S+\.toml: )?line (\d+): `)

func editorOf(text, base string, fault error) editor {
	lines := strings.Split(text, "\n")
	e := editor{Text: text, Base: base}
	for row := range min(max(len(lines)+spareRows, 12), maxRows) {
		e.Rows = append(e.Rows, row+1)
	}
	if fault == nil {
		return e
	}
	e.Fault = wire.Sentence(lineOfFault.ReplaceAllString(fault.Error(), ""))
	if found := lineOfFault.FindStringSubmatch(fault.Error()); found != nil {
		if e.Line, _ = strconv.Atoi(found[1]); 1 <= e.Line && e.Line <= len(lines) {
			e.Culprit = cut(200, strings.TrimSpace(lines[e.Line-1]))
		}
	}
	return e
}

func (v *view) newManifest() {
	starter, _ := embedded.ReadFile("templates/" + map[bool]string{false: "app", true: "router"}[v.query("kind") == "router"] + ".toml")
	v.drawNew(editorOf(string(starter), "", nil))
}

func (v *view) drawNew(e editor) {
	title := map[bool]string{false: "New app", true: "New router"}[v.query("kind") == "router"]
	v.draw("new", title, facts{"Editor": e, "Action": "/apps?" + v.r.URL.Query().Encode()})
}

func (v *view) drawEditor(file manifestFile, e editor) {
	v.drawApp("manifest", v.listed(v.name()), file, facts{"Editor": e, "Action": v.appPath() + "/manifest"})
}

func (v *view) manifest() {
	file := v.readManifest(v.name())
	v.drawEditor(file, editorOf(file.Text, file.Digest, file.Fault))
}

// saveManifest leads on to the plan. A text that is not saved comes back in the editor, so that no work is lost.
func (v *view) saveManifest() {
	text, base := strings.ReplaceAll(v.r.PostFormValue("text"), "\r\n", "\n"), v.r.PostFormValue("base")
	app, err := manifests.ParseApp([]byte(text))
	if err == nil {
		err = v.replace(app, &base)
	}
	if door.Report(v.r, cmp.Or(v.name(), app.Name), err); err == nil {
		http.Redirect(v.w, v.r, "/apps/"+app.Name+"/plan", http.StatusSeeOther)
	} else if v.status = http.StatusUnprocessableEntity; v.name() == "" {
		v.drawNew(editorOf(text, base, err))
	} else {
		v.drawEditor(v.readManifest(v.name()), editorOf(text, base, err))
	}
}

// replace saves an edit of the file whose digest is base. If the file has changed since, it moves base on instead.
func (v *view) replace(app manifests.App, base *string) error {
	v.saving.Lock()
	defer v.saving.Unlock()
	apps, err := wire.Apps.Send(v.r.Context(), v.warden, wire.None{})
	if err != nil {
		return err
	}
	file, at := v.readManifest(app.Name), slices.IndexFunc(apps, func(listed wire.App) bool { return listed.Name == app.Name })
	switch isNew := v.name() == ""; {
	case isNew && (at >= 0 || file != manifestFile{}):
		return app.FaultAt(errors.New("there is an app of this name already; choose another"), "name")
	case isNew && len(apps) >= wire.MaxApps:
		return fmt.Errorf("there are %d apps already; remove one first", wire.MaxApps)
	case !isNew && (app.Name != v.name() || at < 0):
		return app.FaultAt(errors.New("an app keeps its name; for another, make a new app"), "name")
	case !app.HasOwnUser():
		return app.FaultAt(errors.New("an app that runs as another user is set up at the terminal; leave this line out"), "user")
	case !isNew && isLocked(apps[at], file):
		return errors.New("this app is changed only at the terminal")
	case !isNew && file.Digest != *base:
		*base = file.Digest
		return errors.New("the manifest was changed elsewhere while you edited it; to replace that change with your text, save again")
	}
	return v.writeManifest(app)
}
