// Package policy decides whether a command is allowed, asked or denied, and how a path stands.
//
// It reads no file and runs nothing, so it judges names only: the caller resolves links and asks
// again about where they land. Every rule is a row in a table, and [Render] prints those same rows.
//
//   - places.go: secrets, and places that nothing reaches
//   - allowed.go: the commands that run unasked, read by grammar.go
//   - denied.go: what not even a yes permits, looked for by shell.go and programs.go
//   - actions.go: the changes that are made outside a cage, and in services.go what they may not reach
//   - host.go: programs that cannot work in a cage
//   - touches.go: what no cage writes, and where a change cannot be taken back
package policy

import (
	"path"

	"aromba/manifests"
)

// A Decision is what becomes of a command.
type Decision int

// The zero Decision is none of these, so a forgotten verdict allows nothing.
const (
	Allow Decision = iota + 1 // runs at once
	Ask                       // needs the owner's yes
	Deny                      // refused, even with a yes
)

func (d Decision) String() string {
	switch d {
	case Allow:
		return "allow"
	case Ask:
		return "ask"
	}
	return "deny"
}

// A Verdict is a decision and its grounds.
type Verdict struct {
	Decision Decision
	Reason   string   // one line, in plain words
	Standing Standing // of the path that caused a denial, if one did
	Command  Command  // set when allowed
}

// A Command is an allowed command in the form that is run. It has Programs, or else one of Cat,
// List and Usage, which the Warden answers itself.
type Command struct {
	Name        string   // what a manifest's commands must name, such as "systemctl status"
	Programs    []string // absolute paths, of which the first that exists is used; not to be modified
	Args        []string // all that follows the program's name
	Env         []string // the whole environment, which is empty for every allowed command
	MergeErrors bool     // standard error is part of the answer
	Outlives    bool     // it may finish even if the Warden is killed; needs MergeErrors

	Cat   *Cat
	List  *List
	Usage *Usage
}

type Cat struct{ Paths []string }

type List struct {
	Paths                                             []string
	Long, All, Human, ByTime, BySize, Reverse, Itself bool
}

// Usage is what du was asked. Its paths may be fenced: those get a total and no more.
// The Warden never leaves a file system, so -x changes nothing.
type Usage struct {
	Paths        []string
	Depth        int // levels to print below each path, or -1 for all
	Human, Total bool
	Unit         int64 // bytes per block
}

// A Policy is the compiled-in tables and a set of fences. It never changes, so it can be shared.
type Policy struct {
	fences      map[string]bool
	fencedForms map[*form]string // commands that would read behind a fence, and which fence
	homes       []string
}

// New returns the policy with the given fences, which are absolute paths.
func New(fences []string) *Policy {
	p := &Policy{fences: make(map[string]bool, len(fences)), fencedForms: map[*form]string{}}
	for _, fence := range fences {
		fence = path.Clean(fence)
		p.fences[fence] = true
		for _, f := range allowed {
			for _, place := range f.reads {
				if manifests.Within(place, fence) || manifests.Within(fence, place) {
					p.fencedForms[f] = fence
				}
			}
		}
	}
	return p
}

// WithHomes returns a policy that also knows these clean, absolute paths for homes.
func (p Policy) WithHomes(homes []string) *Policy {
	p.homes = homes
	return &p
}
