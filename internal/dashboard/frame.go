package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"aromba/internal/dashboard/door"
)

//go:embed assets templates
var embedded embed.FS

// Assets are the style sheet, the script and the icon.
var Assets, _ = fs.Sub(embedded, "assets")

var templates = template.Must(template.New("").Option("missingkey=error").Funcs(words).ParseFS(embedded, "templates/*.html"))

// A link is one of several, of which one may lead to the page that it is on.
type link struct {
	Label, Path string
	Current     bool
}

// Frame is the [door.Frame] of every page. A body is made of <section class="card">, with
// <p class="notice good"> or "notice bad" for how a change went. Forms need no classes.
func Frame(w http.ResponseWriter, r *http.Request, status int, title string, body template.HTML) {
	menu := []link{{Label: "Overview", Path: "/"}, {Label: "Apps", Path: "/apps"}, {Label: "Activity", Path: "/activity"},
		{Label: "Skills", Path: "/skills"}, {Label: "Trust", Path: "/trust"}}
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	for i := range menu {
		menu[i].Current = menu[i].Path == "/"+first
	}
	server, _ := os.Hostname()
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, "frame", map[string]any{
		"Title": title, "Body": body, "Menu": menu, "Server": server, "Visitor": door.Visitor(r),
	}); err != nil {
		undrawn(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	page.WriteTo(w)
}

func undrawn(w http.ResponseWriter, fault error) {
	http.Error(w, "This page could not be drawn. Please report this: "+fault.Error(), http.StatusInternalServerError)
}
