package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
)

// Answer prints what cat, ls or du would, so that no such program runs past a fence.
// It reports whether the output is incomplete.
func (v View) Answer(ctx context.Context, command policy.Command, redactor *redact.Redactor) (output []byte, partial bool, err error) {
	var printed printout
	switch {
	case command.Cat != nil:
		err = printed.each(command.Cat.Paths, func(name string) error { return v.cat(ctx, &printed, name, redactor) })
	case command.List != nil:
		err = printed.each(command.List.Paths, func(name string) error { return v.ls(&printed, name, command.List) })
	case command.Usage != nil:
		err = v.du(ctx, &printed, command.Usage)
	}
	return printed.Bytes(), printed.partial, err
}

type printout struct {
	bytes.Buffer
	partial bool
}

func (p *printout) each(names []string, print func(string) error) error {
	for _, name := range names {
		if p.Len() > excerpt.MaxText {
			p.partial = true
			break
		}
		if err := print(name); err != nil {
			return err
		}
	}
	return nil
}

func (v View) cat(ctx context.Context, printed *printout, name string, redactor *redact.Redactor) error {
	everything, _ := excerpt.NewSieve(wire.Filter{}, redactor)
	lines, err := v.Read(ctx, name, everything)
	printed.Write(lines.Text)
	printed.partial = printed.partial || lines.More || lines.Partial
	return err
}

func (v View) ls(printed *printout, name string, flags *policy.List) error {
	itself, err := v.Stat(name)
	if err != nil {
		return err
	}
	if itself.Name != name {
		itself.Name, itself.Target = name, itself.Name
	}
	entries := []wire.Entry{itself}
	if itself.Kind == "folder" && !flags.Itself {
		listing, err := v.List(name)
		if err != nil {
			return err
		}
		printed.partial = printed.partial || listing.More
		entries = slices.DeleteFunc(listing.Entries, func(entry wire.Entry) bool { return !flags.All && entry.Name[0] == '.' })
		if len(flags.Paths) > 1 {
			fmt.Fprintf(printed, "%s:\n", oneLine(name))
		}
	}
	slices.SortStableFunc(entries, func(a, b wire.Entry) int {
		if flags.BySize {
			return cmp.Compare(b.Bytes, a.Bytes)
		} else if flags.ByTime {
			return b.Modified.Compare(a.Modified)
		}
		return 0
	})
	if flags.Reverse {
		slices.Reverse(entries)
	}
	for _, entry := range entries {
		if !flags.Long {
			fmt.Fprintln(printed, oneLine(entry.Name))
			continue
		}
		fmt.Fprintf(printed, "%s %s %s %s %s", modeLetters(entry), entry.Owner,
			amount(entry.Bytes, 1, flags.Human), entry.Modified.Format("2006-01-02 15:04"), oneLine(entry.Name))
		if entry.Target != "" {
			fmt.Fprintf(printed, " -> %s", oneLine(entry.Target))
		}
		printed.WriteByte('\n')
	}
	return nil
}

// modeLetters writes a mode as ls does, where setuid, setgid and sticky share the places of x.
func modeLetters(entry wire.Entry) []byte {
	letters := []byte(fs.FileMode(entry.Mode).Perm().String())
	letters[0] = map[string]byte{"file": '-', "folder": 'd', "link": 'l', "other": '?'}[entry.Kind]
	for i, special := range []string{"Ss", "Ss", "Tt"} {
		if entry.Mode&(0o4000>>i) != 0 {
			letters[3*i+3] = special[entry.Mode>>(6-3*i)&1]
		}
	}
	return letters
}

func (v View) du(ctx context.Context, printed *printout, flags *policy.Usage) error {
	ask := wire.MeasureArguments{Top: maxTop, Depth: flags.Depth}
	if flags.Depth == 0 {
		ask.Top = 0
	} else if flags.Depth < 0 {
		ask.Depth = maxNesting
	}
	line := func(size wire.Size) {
		fmt.Fprintf(printed, "%s\t%s\n", amount(size.Bytes, flags.Unit, flags.Human), oneLine(size.Path))
	}
	total := wire.Size{Path: "total"}
	err := printed.each(flags.Paths, func(name string) error {
		ask.Path = name
		tree, err := v.Measure(ctx, ask)
		for _, folder := range slices.Backward(tree.BiggestFolders) {
			line(folder)
		}
		line(tree.Size)
		total.Bytes += tree.Bytes
		printed.partial = printed.partial || tree.Partial || tree.Unreadable > 0 || len(tree.BiggestFolders) == maxTop
		return err
	})
	if flags.Total {
		line(total)
	}
	return err
}

// amount rounds up, as ls and du do.
func amount(bytes, unit int64, human bool) string {
	if !human {
		return strconv.FormatInt((bytes+unit-1)/unit, 10)
	}
	unit = 1
	for _, suffix := range []string{"", "K", "M", "G", "T"} {
		if tenths := (bytes*10 + unit - 1) / unit; tenths < 100 && unit > 1 {
			return fmt.Sprintf("%d.%d%s", tenths/10, tenths%10, suffix)
		} else if whole := (bytes + unit - 1) / unit; whole < 1024 {
			return fmt.Sprint(whole, suffix)
		}
		unit *= 1024
	}
	return fmt.Sprint((bytes+unit-1)/unit, "P")
}

// oneLine keeps a file's name from passing for further lines of a listing.
func oneLine(name string) string { return strings.NewReplacer("\n", "?", "\r", "?").Replace(name) }
