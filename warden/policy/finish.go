package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// measurer is the one program that may name a fenced path.
const measurer = "du"

func finishCat(r reading, command *Command) error {
	for _, path := range r.operands {
		if !slices.Contains(systemFiles, path) && !slices.Contains(kernelFiles, path) {
			return fmt.Errorf("%s is not one of the system files that cat may read", quote(path))
		}
	}
	*command = Command{Name: command.Name, Cat: &Cat{Paths: r.operands}}
	return nil
}

func finishList(r reading, command *Command) error {
	list := &List{
		Paths: orRoot(r.operands), Long: r.has("-l"), All: r.has("--all"), Human: r.has("--human-readable"),
		Reverse: r.has("--reverse"), Itself: r.has("--directory"),
	}
	for _, o := range r.options {
		if o.name == "-t" || o.name == "-S" {
			list.ByTime, list.BySize = o.name == "-t", o.name == "-S"
		}
	}
	*command = Command{Name: command.Name, List: list}
	return nil
}

func finishUsage(r reading, command *Command) error {
	usage := &Usage{Paths: orRoot(r.operands), Depth: -1, Unit: 1 << 10, Total: r.has("--total")}
	for _, o := range r.options {
		switch o.name {
		case "--summarize":
			usage.Depth = 0
		case "--max-depth":
			usage.Depth, _ = strconv.Atoi(o.value) // a COUNT always fits
		case "--human-readable":
			usage.Human = true
		case "-k":
			usage.Human, usage.Unit = false, 1<<10
		case "-m":
			usage.Human, usage.Unit = false, 1<<20
		}
	}
	*command = Command{Name: command.Name, Usage: usage}
	return nil
}

// finishProcesses checks the columns of ps as a whole, since each -o adds to the one before.
func finishProcesses(r reading, _ *Command) error {
	columns := strings.Join(r.values("--format"), ",")
	if kind := kinds["COLUMNS"]; columns != "" && !kind.accepts(columns) {
		return fmt.Errorf("%s is not allowed for ps: it must be %s", quote(columns), kind.meaning)
	}
	return nil
}

// finishJSON spells the format out, since Docker before 23 takes "json" for a template and prints that word.
func finishJSON(_ reading, command *Command) error {
	if at := slices.Index(command.Args, "--format=json"); at >= 0 {
		command.Args[at] = "--format={{json .}}"
	}
	return nil
}

func orRoot(paths []string) []string {
	if len(paths) == 0 {
		return []string{startFolder}
	}
	return paths
}
