package wire

import (
	"fmt"
	"strings"
)

// The Worker keeps the owner's notes.
const (
	Notes      Request[None, []Note] = "notes"
	KeepNote   Request[Note, Note]   = "note.keep"
	ForgetNote Request[Note, Note]   = "note.forget"
)

// What the Warden is asked for the assistant's own tools.
const (
	// ProposeNote asks the owner to keep a note or, if it has its number already, tells them of it.
	ProposeNote Request[Note, Step] = "note.propose"
	// OwnAddresses has what the owner has saved that could name a host, and the sites that are served here.
	OwnAddresses Request[None, []string]       = "addresses"
	Docs         Request[None, []string]       = "web" // each host:port that the web tool may reach
	SetDocs      Request[DocsChange, []string] = "web.set"
)

// MaxNote is the most bytes of a note.
const MaxNote = 400

// A Note is one line that the model is shown in every turn. Its number is never used again.
type Note struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func (n Note) String() string { return fmt.Sprintf("%d. %s", n.Number, n.Text) }

// ListNotes gives each note a line.
func ListNotes(notes []Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.String())
	}
	return strings.Join(lines, "\n")
}

// A DocsChange edits the list of documentation domains. The web tool is on while that has any.
type DocsChange struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// ListDomains writes endpoints as people do, without the port of HTTPS.
func ListDomains(endpoints []string) string {
	var domains []string
	for _, endpoint := range endpoints {
		domains = append(domains, strings.TrimSuffix(endpoint, ":443"))
	}
	return strings.Join(domains, ", ")
}
