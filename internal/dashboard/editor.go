package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/dashboard/door"
	"aromba/internal/wire"
	"aromba/manifests"
)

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

// newKind is what the page for a new manifest is for.
func (v *view) newKind() string {
	if v.query("kind") == "router" {
		return "router"
	}
	return "app"
}

func (v *view) newManifest() {
	starter, _ := embedded.ReadFile("templates/" + v.newKind() + ".toml")
	v.drawNew(editorOf(string(starter), "", nil))
}

func (v *view) drawNew(e editor) {
	v.draw("new", "New "+v.newKind(), facts{"Editor": e, "Action": "/apps?" + v.r.URL.Query().Encode()})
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
	text, base := strings.ReplaceAll(v.posted("text"), "\r\n", "\n"), v.posted("base")
	app, err := manifests.ParseApp([]byte(text))
	if err == nil {
		err = v.replace(app, &base)
	}
	door.Report(v.r, cmp.Or(v.name(), app.Name), err)
	if err == nil {
		http.Redirect(v.w, v.r, "/apps/"+app.Name+"/plan", http.StatusSeeOther)
		return
	}
	v.status = http.StatusUnprocessableEntity
	if v.name() == "" {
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
	file := v.readManifest(app.Name)
	at := slices.IndexFunc(apps, func(listed wire.App) bool { return listed.Name == app.Name })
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
	if _, err := wire.SaveApp.Send(v.r.Context(), v.warden, wire.AppChange{Name: app.Name, Digest: digestOf(app.Text)}); err != nil {
		return err
	}
	return v.writeManifest(app)
}
