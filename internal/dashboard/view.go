package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"html/template"
	"maps"
	"net/http"
	"strings"
	"time"

	"aromba/internal/dashboard/door"
	"aromba/internal/wire"
)

// A view is one request on its way to a page.
type view struct {
	*site
	w http.ResponseWriter
	r *http.Request
	// fault is the first thing that went wrong. Nothing is asked after it, and the page then tells only of it.
	fault error
	// status is 200 unless it is set.
	status int
}

func ask[Arguments, Data any](v *view, request wire.Request[Arguments, Data], arguments Arguments) (data Data) {
	if v.fault == nil {
		data, v.fault = request.Send(v.r.Context(), v.warden, arguments)
	}
	return data
}

// name is that of the app or skill in the path.
func (v *view) name() string { return v.r.PathValue("name") }

func (v *view) query(name string) string  { return v.r.URL.Query().Get(name) }
func (v *view) posted(name string) string { return v.r.PostFormValue(name) }

// facts are what a template is given.
type facts map[string]any

// draw answers with the template of a name.
func (v *view) draw(name, title string, given facts) {
	zone := v.zone()
	if v.fault != nil {
		name, given = "fault", facts{"Fault": wire.Sentence(v.fault.Error()), "Away": errors.Is(v.fault, wire.ErrDown)}
		title, v.status = headingOf(v.fault)
	}
	maps.Copy(given, facts{"Zone": zone, "Token": door.Visitor(v.r).Token, "Work": v.works.find(v.query("work"))})
	var body strings.Builder
	if err := templates.ExecuteTemplate(&body, name, given); err != nil {
		undrawn(v.w, err)
		return
	}
	Frame(v.w, v.r, cmp.Or(v.status, http.StatusOK), title, template.HTML(body.String()))
}

func (v *view) refuse(fault error) {
	v.fault = fault
	v.draw("", "", nil)
}

func headingOf(fault error) (title string, status int) {
	switch {
	case errors.Is(fault, wire.ErrDown):
		return "The Warden is away", http.StatusServiceUnavailable
	case errors.Is(fault, wire.Missing):
		return "Not found", http.StatusNotFound
	case errors.Is(fault, wire.Failed):
		return "This page cannot be shown", http.StatusBadGateway
	}
	return "This page cannot be shown", http.StatusBadRequest
}

// zone is the owner's, or else the server's.
func (v *view) zone() *time.Location {
	name := ask(v, wire.Zone, wire.None{}).Name
	if zone, err := time.LoadLocation(name); name != "" && err == nil {
		return zone
	}
	return time.Local
}

// answer is draw for the script.
func (v *view) answer(data any) {
	v.w.Header().Set("Content-Type", "application/json")
	if v.fault != nil {
		data = facts{"fault": wire.Sentence(v.fault.Error())}
	}
	json.NewEncoder(v.w).Encode(data)
}

// at returns this page's address with another value in its query. An empty one is left out.
func (v *view) at(name, value string) string {
	query := v.r.URL.Query()
	query.Del("work")
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// tabs takes a label and a path for each.
func (v *view) tabs(pairs ...string) (tabs []link) {
	for i := 0; i < len(pairs); i += 2 {
		tabs = append(tabs, link{pairs[i], pairs[i+1], pairs[i+1] == v.r.URL.Path})
	}
	return tabs
}
