package abi

import "time"

// The requests that a module can send, each with its arguments and the data of its reply.
const (
	RunRequest     = "run"     // Run → Exit, and the command's output as text
	ReadRequest    = "read"    // Read → Excerpt, and the lines as text
	SearchRequest  = "search"  // Search → Found
	ListRequest    = "list"    // Path → Listing
	StatRequest    = "stat"    // Path → Entry
	MeasureRequest = "measure" // Measure → Tree
	ScanRequest    = "scan"    // Scan → Tally
	FetchRequest   = "fetch"   // Fetch → Response, and the body as text
	ScriptRequest  = "script"  // Script → Exit, and the script's output as text
	AssetRequest   = "asset"   // Asset → Excerpt, and the lines as text
	SitesRequest   = "sites"   // nothing → Sites
	HistoryRequest = "history" // Period → History
	AppsRequest    = "hosted"  // AppQuery → Apps, and one app's log as text

	FilesystemsRequest = "filesystems" // nothing → Disks
	OpenRequest        = "open"        // Open → OpenFiles
)

// A Filter picks lines. The Warden applies it after redaction, in the order of these fields.
// The zero Filter picks every line.
type Filter struct {
	// Since and Until go by the time written in a line, or else in the nearest line above it.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Contains is plain text, matched in any letter case.
	Contains string `json:"contains,omitempty"`
	// Pattern is a regular expression in the syntax of Go and RE2.
	Pattern string `json:"pattern,omitempty"`
	// Skip and Head pick a range of the matching lines. Tail, instead, picks the last ones.
	Skip int `json:"skip,omitempty"`
	Head int `json:"head,omitempty"`
	Tail int `json:"tail,omitempty"`
}

// An Excerpt describes the lines that a Filter picked.
type Excerpt struct {
	Lines int `json:"lines"`
	// More is set when matching lines were left out, by Head, Tail or the cap on a reply.
	More bool `json:"more,omitempty"`
	// Partial is set when not all of the text was looked at: time ran out, or a line was too long to filter.
	Partial bool `json:"partial,omitempty"`
	// Undated is set when Since or Until was given, but no line had a time in it.
	Undated bool `json:"undated,omitempty"`
}

// Run asks for a command from the allow list. No shell sees the arguments.
type Run struct {
	Command []string `json:"command"`
	Filter  Filter   `json:"filter,omitzero"`
}

// Exit is how a command ended. A status other than zero is an answer, not an Error.
type Exit struct {
	Excerpt
	Status int    `json:"status"`
	Stderr string `json:"stderr,omitempty"`
}

// Read asks for lines of a text file, which may be gzipped.
type Read struct {
	Path   string `json:"path"`
	Filter Filter `json:"filter,omitzero"`
}

// Search asks for the matching lines of every text file in and under a path.
type Search struct {
	Path     string `json:"path"`
	Contains string `json:"contains,omitempty"`
	Pattern  string `json:"pattern,omitempty"`
	// Most is the most matches wanted: 100 if zero, and never over 1,000.
	Most int `json:"most,omitempty"`
}

// Found holds the matches of a Search.
type Found struct {
	Matches []Match `json:"matches,omitempty"`
	// Hidden counts the files and folders that were passed over as secret, fenced or unreadable.
	Hidden  int  `json:"hidden,omitempty"`
	More    bool `json:"more,omitempty"`
	Partial bool `json:"partial,omitempty"`
}

// A Match is one line of one file.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Path names the file or folder to list or stat.
type Path struct {
	Path string `json:"path"`
}

// A Listing holds a folder's entries by name.
type Listing struct {
	Entries []Entry `json:"entries,omitempty"`
	More    bool    `json:"more,omitempty"`
}

// An Entry describes a file without its content.
type Entry struct {
	// Name is the base name in a Listing, and the path after all links in the reply to a stat.
	Name string `json:"name"`
	// Kind is "file", "folder", "link" or "other".
	Kind     string    `json:"kind"`
	Bytes    int64     `json:"bytes"`
	Mode     uint32    `json:"mode"`
	Owner    string    `json:"owner"`
	Modified time.Time `json:"modified"`
	// Target is where a link points.
	Target string `json:"target,omitempty"`
	// Closed is "secret" or "fenced" for an entry that nothing may read.
	Closed string `json:"closed,omitempty"`
}

// Measure asks what a tree takes on disk. Like "du -x", it stays on one filesystem.
type Measure struct {
	Path string `json:"path"`
	// Top is how many of the biggest folders and files to name, at most 1,000.
	Top int `json:"top,omitempty"`
	// Depth is how far below Path a named folder may lie: 1 if zero.
	Depth int `json:"depth,omitempty"`
	// Before, if given, has the files that were last changed before it summed up as Old. That needs
	// the same permission as naming them.
	Before time.Time `json:"before,omitzero"`
	// Milliseconds, unless zero, is how long it may take before it settles for a Partial answer.
	Milliseconds int `json:"milliseconds,omitempty"`
}

// A Tree is the reply to Measure. Nothing inside a fence or a secret folder is named.
type Tree struct {
	Size
	Files          int64     `json:"files"`
	Newest         time.Time `json:"newest,omitzero"`
	BiggestFolders []Size    `json:"biggest_folders,omitempty"`
	BiggestFiles   []Size    `json:"biggest_files,omitempty"`
	// Old is the bytes of the files from before Before, outside fences and secret folders.
	Old int64 `json:"old,omitempty"`
	// Unreadable counts the folders that could not be opened, and so are missing from the sums.
	Unreadable int  `json:"unreadable,omitempty"`
	Partial    bool `json:"partial,omitempty"`
}

// A Size is the space that a file or folder takes on disk.
type Size struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// Script asks for one of the skill's own scripts, which runs in a cage with nothing writable.
type Script struct {
	Name string `json:"name"`
	// Values are for the parameters in the script's header.
	Values map[string]string `json:"values,omitempty"`
}

// Asset asks for lines of one of the skill's own assets, which may be gzipped.
type Asset struct {
	Name   string `json:"name"`
	Filter Filter `json:"filter,omitzero"`
}
