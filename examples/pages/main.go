// Pages is a tiny product: its users ask for a page, Aromba writes it, and the product shows it.
//
//	export PAGES_KEY=$(openssl rand -hex 24)
//	go run ./examples/pages &
//	echo $PAGES_KEY | sudo aromba intake add pages http://127.0.0.1:8080/aromba
//
// It keeps everything in memory, and takes whoever has a cookie for a user. docs/intake.md has the protocol.
package main

import (
	"crypto/rand"
	"crypto/sha256"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "where to listen")
	flag.Parse()
	key := os.Getenv("PAGES_KEY")
	if key == "" {
		log.Fatal(`set PAGES_KEY to the key that you give to "aromba intake add"`)
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	jobs := &queue{key: key, changed: make(chan struct{})}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /aromba/jobs/next", jobs.guard(jobs.next))
	routes.HandleFunc("PUT /aromba/jobs/{id}", jobs.guard(jobs.answer))
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { home.Execute(w, jobs.of(user(w, r))) })
	routes.HandleFunc("POST /ask", func(w http.ResponseWriter, r *http.Request) {
		asked := job{User: user(w, r), Request: strings.TrimSpace(r.FormValue("request"))}
		// A job that has no words, and an occasion that the owner has named, is answered at once.
		if asked.Request == "" {
			asked.Occasion = "welcome"
		}
		if len(asked.Request) > maxRequest || !jobs.add(asked) {
			http.Error(w, "That is too long, or too much has been asked for.", http.StatusBadRequest)
			return
		}
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	routes.HandleFunc("GET /pages/{id}", func(w http.ResponseWriter, r *http.Request) {
		for _, job := range jobs.of(user(w, r)) {
			if job.ID == r.PathValue("id") && job.Answer.Status == "done" {
				job.Answer.Page.show(w, r.URL.Query())
				return
			}
		}
		http.NotFound(w, r)
	})
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(routes), 1<<20), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}

// user returns the name that Aromba gets for a visitor. It is no use as a cookie, since the owner's chat shows it.
func user(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie("visitor")
	if err != nil {
		cookie = &http.Cookie{Name: "visitor", Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
		http.SetCookie(w, cookie)
	}
	return fmt.Sprintf("visitor-%.8x", sha256.Sum256([]byte(cookie.Value)))
}

const head = `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<style>body { font: 1rem/1.6 system-ui; max-width: 36rem; margin: 2rem auto; padding: 0 1rem } td, th { padding-right: 1.5rem; text-align: left }</style>`

var home = template.Must(template.New("").Parse(head + `<title>Pages</title>
<h1>Your pages</h1>
<form method="post" action="/ask"><input name="request" required maxlength="250" size="40" placeholder="A loan calculator"> <button>Ask</button></form>
<form method="post" action="/ask"><p><button>I am new here</button></form>
<ul>{{range .}}<li>
{{- if eq .Answer.Status "done"}}<a href="/pages/{{.ID}}">{{.Answer.Page.Title}}</a>
{{- else}}{{or .Request .Occasion}}: {{or .Answer.Status "asked"}} {{.Answer.Reason}}{{end}}
{{- end}}</ul>`))
