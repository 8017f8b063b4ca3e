package wire

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The Warden keeps where each product is and which occasions are automatic, and writes the cards.
const (
	AllowProduct    Request[Product, None]    = "product.allow" // or, with no URL, forgets it and its occasions
	Occasions       Request[None, []Occasion] = "occasions"
	ProposeOccasion Request[Occasion, Step]   = "occasion.propose" // or, with no Words, ends it
	ProposePage     Request[Job, Step]        = "page.propose"
	AnnouncePage    Request[Job, Step]        = "page.announce" // Missing unless its Occasion is automatic
	OpenPages       Request[None, []int]      = "pages.open"    // the jobs whose card waits for a verdict
)

// The Worker keeps the keys, the jobs and the library.
const (
	SetProduct Request[ProductKey, ProductStatus] = "product.set" // or, with no URL, forgets it and its jobs
	Products   Request[None, IntakeStatus]        = "products"
	Jobs       Request[Numbered, []Job]           = "jobs" // one, or with no number those that wait and the latest
	DecideJob  Request[Verdict, Numbered]         = "job.decide"
	Library    Request[Numbered, []LibraryPage]   = "library" // one, or with no number all
	ForgetPage Request[Numbered, LibraryPage]     = "library.remove"
)

const (
	// ForProduct begins the purpose of each product's host.
	ForProduct = "product:"

	MaxProducts = 5
	// MaxOccasions is for one product.
	MaxOccasions = 20
	// MaxPageCards leaves most of the Warden's desk to cards about the server.
	MaxPageCards = 5
	// In bytes: what a user or an occasion asks for, and all that a page shows.
	MaxAsked   = 1000
	MaxPreview = 6000
)

// A Product is a program on this machine that asks for pages.
type Product struct {
	Name string `json:"name" toml:"name"`
	URL  string `json:"url,omitempty" toml:"url"`
}

// A ProductKey is a product with its key. It travels only toward the Worker.
type ProductKey struct {
	Product
	Key string `json:"key,omitempty" toml:"key"`
}

// OnLoopback returns a product's address in its one spelling. It takes no name that would have to
// be looked up, since that could lead elsewhere later.
func OnLoopback(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || len(address) > 256 || parsed.Scheme != "http" || parsed.User != nil || strings.ContainsAny(address, "?#") {
		return nil, Errorf(Invalid, "a product's address is plain HTTP, with no user, ? or #; write it like http://127.0.0.1:8080/aromba")
	}
	host, err := netip.ParseAddr(parsed.Hostname())
	if strings.EqualFold(parsed.Hostname(), "localhost") {
		host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if err != nil || !host.IsLoopback() || host.Zone() != "" {
		return nil, Errorf(Refused, "%.60q is not loopback, and a product must be on this machine; use 127.0.0.1 or [::1]", parsed.Hostname())
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16)
	if err != nil || port == 0 {
		return nil, Errorf(Invalid, "%s is not a port; use one from 1 to 65535", parsed.Port())
	}
	return &url.URL{Scheme: "http", Host: netip.AddrPortFrom(host.Unmap(), uint16(port)).String(), Path: strings.TrimRight(parsed.Path, "/")}, nil
}

// An Occasion is one for which a page goes out unseen. Words are the owner's, and say what page.
type Occasion struct {
	Product string `json:"product"`
	Name    string `json:"name"`
	Words   string `json:"words,omitempty"`
}

// Blanks finds where an occasion's words take a number from the product.
var Blanks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[a-z][a-z0-9_]{0,23}\}`) })

// A ProductStatus says how a product is doing.
type ProductStatus struct {
	Product
	// Jobs counts those of the last 24 hours, and Waiting those that wait for the owner.
	Jobs    int    `json:"jobs"`
	Waiting int    `json:"waiting"`
	Trouble string `json:"trouble,omitempty"`
	// Occasions are the Warden's, and filled in at the terminal.
	Occasions []Occasion `json:"occasions,omitempty"`
}

// An IntakeStatus has every product, and what all of them have cost today.
type IntakeStatus struct {
	Products []ProductStatus `json:"products"`
	Spent    Dollars         `json:"spent"`
	Share    Dollars         `json:"share"`
}

// A Job is a product's wish for a page, as the owner sees it.
type Job struct {
	Number  int       `json:"number"`
	Product string    `json:"product"`
	Taken   time.Time `json:"taken"`
	User    string    `json:"user"`
	// Request has the product's or its user's own words.
	Request string `json:"request,omitempty"`
	// Occasion is set if the page was written from the owner's words for one.
	Occasion Occasion `json:"occasion,omitzero"`
	Title    string   `json:"title,omitempty"`
	// Preview has all that the page shows.
	Preview string `json:"preview,omitempty"`
	// Reused is the page's number in the library, if it came from there.
	Reused  int     `json:"reused,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason says why there is no page.
	Reason string `json:"reason,omitempty"`
}

// An Outcome is how far a job has come.
type Outcome string

const (
	Writing   Outcome = "writing"
	Waiting   Outcome = "waiting"
	Approved  Outcome = "approved"
	Automatic Outcome = "automatic"
	Rejected  Outcome = "rejected"
	NoPage    Outcome = "failed"
)

// A Verdict is the owner's on a job's page. One that is not approved is rejected.
type Verdict struct {
	Job       int  `json:"job"`
	Approve   bool `json:"approve,omitempty"`
	ToLibrary bool `json:"to_library,omitempty"`
}

// Numbered names a job, or a page of the library.
type Numbered struct {
	Number int `json:"number,omitempty"`
}

// A LibraryPage is one that the owner has kept for others.
type LibraryPage struct {
	Number  int    `json:"number"`
	Title   string `json:"title"`
	Preview string `json:"preview"`
}
