package door

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"
	"io/fs"
	"log"
	"net/http"
	"strings"
	"time"

	"aromba/internal/credential"
)

//go:embed forms.html
var formsText string

var forms = template.Must(template.New("").Parse(formsText))

// A page is one of the door's own.
type page struct{ template, title string }

var (
	loginForm   = page{"login", "Log in"}
	accountForm = page{"account", "Your account"}
	codeForm    = page{"code", "Set up a code"}
)

// A form is what a page is drawn with. A handler sets no more than the first three.
type form struct {
	Name, Fault, Done string

	Token    string
	HasCode  bool
	Shortest int
	Offer    offer
}

func (d *Door) draw(w http.ResponseWriter, r *http.Request, status int, page page, form form) {
	visit := visitOf(r)
	form.Token, form.HasCode, form.Shortest = visit.Token, visit.user.HasCode, credential.ShortestPassword
	if visit.Name != "" {
		form.Name = visit.Name
	}
	if page == codeForm {
		form.Offer = d.offerTo(visit)
	}
	var body strings.Builder
	if err := forms.ExecuteTemplate(&body, page.template, form); err != nil {
		log.Print(err)
	}
	d.Frame(w, r, status, page.title, template.HTML(body.String()))
}

func (d *Door) refuse(w http.ResponseWriter, r *http.Request, status int, why string) {
	d.draw(w, r, status, page{"notice", "That did not work"}, form{Fault: why})
}

func (d *Door) noPage(w http.ResponseWriter, r *http.Request) {
	d.refuse(w, r, http.StatusNotFound, "There is no such page.")
}

// asset lets a browser keep a file for as long as it stays the same.
func (d *Door) asset(w http.ResponseWriter, r *http.Request) {
	content, err := fs.ReadFile(d.Assets, r.PathValue("name"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	r.Header.Del("Range") // of which a stranger could ask for thousands
	http.ServeContent(w, r, r.PathValue("name"), time.Time{}, bytes.NewReader(content))
}
