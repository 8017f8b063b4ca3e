package sdk

import (
	"encoding/json"
	"strconv"
	"time"

	"aromba/sdk/abi"
)

// The arguments and replies of a [Server]'s methods. For the fields of one: "go doc aromba/sdk/abi.Filter".
type (
	Filter  = abi.Filter
	Search  = abi.Search
	Found   = abi.Found
	Match   = abi.Match
	Listing = abi.Listing
	Entry   = abi.Entry
	Measure = abi.Measure
	Tree    = abi.Tree
	Size    = abi.Size

	Disks      = abi.Disks
	Filesystem = abi.Filesystem
	Usage      = abi.Usage
	Open       = abi.Open
	OpenFiles  = abi.OpenFiles
	OpenFile   = abi.OpenFile

	Scan  = abi.Scan
	Tally = abi.Tally
	Group = abi.Group

	Fetch       = abi.Fetch
	Certificate = abi.Certificate
	Sites       = abi.Sites

	Period  = abi.Period
	History = abi.History
	Deed    = abi.Deed

	AppQuery = abi.AppQuery
	App      = abi.App
)

// The kinds of error that a [Server] returns, for errors.Is.
const (
	ErrRefused = abi.Refused
	ErrMissing = abi.Missing
	ErrInvalid = abi.Invalid
	ErrLimit   = abi.Limit
	ErrFailed  = abi.Failed
)

// FromEnd, as the From of a [Scan], passes over all that has been written so far.
const FromEnd = abi.FromEnd

// A Host carries a request to the Warden and brings back its reply.
type Host func(request string, arguments []byte) (abi.Reply, error)

// A Server is the machine, as far as the skill's manifest lets it be seen. It lasts for one call,
// and is for one goroutine at a time.
type Server struct {
	host    Host
	call    abi.Call
	effects abi.Effects
	// misuse is an effect that cannot be sent. It fails the call.
	misuse error
}

// Output is what a command or script printed, and how it ended.
type Output struct {
	abi.Exit
	Text string
}

// Lines is the part of a file that a [Filter] picked.
type Lines struct {
	abi.Excerpt
	Text string
}

// A Response is what a web server answered. Text is its body.
type Response struct {
	abi.Response
	Text string
}

// Run runs a command from the allow list, which the manifest must name under commands.
// A command that ran and failed is no error: see the Output's Status and Stderr.
// One that is not installed is [ErrMissing].
func (s *Server) Run(command ...string) (Output, error) {
	return s.RunFiltered(Filter{}, command...)
}

// RunFiltered is Run for a command with much output, of which only some lines are wanted.
func (s *Server) RunFiltered(filter Filter, command ...string) (Output, error) {
	exit, text, err := ask[abi.Exit](s, abi.RunRequest, abi.Run{Command: command, Filter: filter})
	return Output{exit, text}, err
}

// Read returns lines of a text file under the manifest's reads.
func (s *Server) Read(path string, filter Filter) (Lines, error) {
	excerpt, text, err := ask[abi.Excerpt](s, abi.ReadRequest, abi.Read{Path: path, Filter: filter})
	return Lines{excerpt, text}, err
}

// Search finds lines in the text files of a tree under the manifest's reads.
func (s *Server) Search(search Search) (Found, error) {
	found, _, err := ask[Found](s, abi.SearchRequest, search)
	return found, err
}

// List returns the entries of a folder under the manifest's reads.
func (s *Server) List(path string) (Listing, error) {
	listing, _, err := ask[Listing](s, abi.ListRequest, abi.Path{Path: path})
	return listing, err
}

// Stat describes a file or folder under the manifest's reads.
func (s *Server) Stat(path string) (Entry, error) {
	entry, _, err := ask[Entry](s, abi.StatRequest, abi.Path{Path: path})
	return entry, err
}

// Measure sums up a tree. Totals need no permission. Naming the biggest parts needs the tree
// under the manifest's reads, or "du" among its commands.
func (s *Server) Measure(measure Measure) (Tree, error) {
	tree, _, err := ask[Tree](s, abi.MeasureRequest, measure)
	return tree, err
}

// Filesystems says how full each is, which needs "df" among the manifest's commands. Unlike df, it
// starts no process, and waits at most three seconds for one that hangs.
func (s *Server) Filesystems() (Disks, error) {
	disks, _, err := ask[Disks](s, abi.FilesystemsRequest, struct{}{})
	return disks, err
}

// OpenFiles returns those that programs have open, which needs open_files in the manifest.
func (s *Server) OpenFiles(open Open) (OpenFiles, error) {
	files, _, err := ask[OpenFiles](s, abi.OpenRequest, open)
	return files, err
}

// Scan counts the lines of a log under the manifest's reads, by the fields that a pattern names.
// The Warden does the work, many times faster than a module could.
func (s *Server) Scan(scan Scan) (Tally, error) {
	tally, _, err := ask[Tally](s, abi.ScanRequest, scan)
	return tally, err
}

// Fetch gets an address on one of the manifest's hosts, or one that the owner saved in a url
// setting. The Warden adds the skill's secret for that host, which the module never sees.
// An answer such as 404 is no error: see the Response's Status.
func (s *Server) Fetch(fetch Fetch) (Response, error) {
	response, text, err := ask[abi.Response](s, abi.FetchRequest, fetch)
	return Response{response, text}, err
}

// Sites lists those that this machine serves, which needs local_sites in the manifest. [Server.Fetch]
// gets one from this machine's own listener, whatever DNS says, and follows no redirect off the site.
func (s *Server) Sites() (Sites, error) {
	sites, _, err := ask[Sites](s, abi.SitesRequest, struct{}{})
	return sites, err
}

// History returns the chores, actions and undos that Aromba has run, which needs history in the manifest.
func (s *Server) History(period Period) (History, error) {
	history, _, err := ask[History](s, abi.HistoryRequest, period)
	return history, err
}

// Apps are those that Aromba hosts.
type Apps struct {
	Apps []App `json:"apps,omitempty"`
	// Text is the lines of log that were asked for.
	Text string `json:"-"`
}

// Apps tries the health checks of the hosted apps, which needs apps in the manifest.
func (s *Server) Apps(query AppQuery) (Apps, error) {
	apps, text, err := ask[abi.Apps](s, abi.AppsRequest, query)
	return Apps{apps.Apps, text}, err
}

// Script runs the skill's scripts/NAME.sh in a cage with nothing writable. The values are for the
// parameters in its header. As with [Server.Run], a script that ran and failed is no error.
func (s *Server) Script(name string, values map[string]string) (Output, error) {
	exit, text, err := ask[abi.Exit](s, abi.ScriptRequest, abi.Script{Name: name, Values: values})
	return Output{exit, text}, err
}

// Asset returns lines of one of the manifest's assets.
func (s *Server) Asset(name string, filter Filter) (Lines, error) {
	excerpt, text, err := ask[abi.Excerpt](s, abi.AssetRequest, abi.Asset{Name: name, Filter: filter})
	return Lines{excerpt, text}, err
}

// Setting returns the values that the owner saved for one of the manifest's settings, or else its default.
func (s *Server) Setting(name string) []string { return s.call.Settings[name] }

// TextSetting returns the value of a text, path or url setting, or fallback if none was saved.
func (s *Server) TextSetting(name, fallback string) string {
	if values := s.Setting(name); len(values) > 0 {
		return values[0]
	}
	return fallback
}

// NumberSetting returns the value of a number setting, or fallback if none was saved.
func (s *Server) NumberSetting(name string, fallback float64) float64 {
	if number, err := strconv.ParseFloat(s.TextSetting(name, ""), 64); err == nil {
		return number
	}
	return fallback
}

// Now returns the time in the owner's zone. time.Now is right too, but always in UTC.
func (s *Server) Now() time.Time {
	return time.Now().In(time.FixedZone("", s.call.UTCOffset))
}

// MachineNow is Now in the server's own zone, which is that of a log's times unless they name one.
func (s *Server) MachineNow() time.Time {
	return time.Now().In(time.FixedZone("", s.call.UTCOffset+s.call.ServerAhead))
}

func ask[Data any](s *Server, request string, arguments any) (data Data, text string, err error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return data, "", err
	}
	reply, err := s.host(request, encoded)
	if err != nil {
		return data, "", err
	}
	if reply.Error != nil {
		return data, "", reply.Error
	}
	err = json.Unmarshal(reply.Data, &data)
	return data, string(reply.Text), err
}

// askOneOfEach is for a module's warm-up. A request that is left out would have encoding/json study its types in every call.
func (s *Server) askOneOfEach() {
	s.Run("")
	s.Read("", Filter{})
	s.Search(Search{})
	s.List("")
	s.Stat("")
	s.Measure(Measure{})
	s.Filesystems()
	s.OpenFiles(Open{})
	s.Scan(Scan{})
	s.Fetch(Fetch{})
	s.Sites()
	s.History(Period{})
	s.Apps(AppQuery{})
	s.Script("", nil)
	s.Asset("", Filter{})
}
