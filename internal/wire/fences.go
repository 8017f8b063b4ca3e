package wire

import "strings"

// Fences has only the paths that are closed, and DescribeFences what the owner is told of each.
const (
	Fences         Request[None, []string] = "fences"
	DescribeFences Request[None, []Fenced] = "fences.describe"
	AddFence       Request[Path, Fence]    = "fence.add"
	RemoveFence    Request[Path, Fence]    = "fence.remove"
)

// Fenced is a fence as the owner sees it listed.
type Fenced struct {
	Path string `json:"path"`
	// Why is what the scan found there. It is empty for a fence of the owner's.
	Why string `json:"why,omitempty"`
	// Also has where its files have been moved to, and the bind mounts that lead to them.
	Also []string `json:"also,omitempty"`
}

// Lines returns its path, and a line for each thing that there is to say of it.
func (f Fenced) Lines() []string {
	lines := []string{f.Path}
	if f.Why != "" {
		lines = append(lines, "  the scan found "+strings.TrimSuffix(f.Why, "."))
	}
	for _, place := range f.Also {
		lines = append(lines, "  now also at "+place)
	}
	return lines
}

// A Fence is the result of adding or removing one.
type Fence struct {
	// Path is where the given path lands.
	Path string `json:"path"`
	// Message tells the owner what now holds.
	Message string `json:"message"`
}
