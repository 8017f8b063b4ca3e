package hosting

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/apps"
	"aromba/warden/disk"
	"aromba/warden/excerpt"
)

const (
	usualLines, maxLines = 100, 2000
	maxLine              = 4 << 10
)

// A place is how far each of an app's three logs has been read.
type place struct{ journal, requests, errors int64 }

// Logs returns an app's lines and nginx's for it, in the order of time.
func (h *Host) Logs(ctx context.Context, ask wire.AppLogWish) (wire.AppLog, error) {
	known := h.recordOf(ask.Name)
	var at place
	if known.Count == 0 && known.Versions == 0 {
		return wire.AppLog{}, errNotApplied(fmt.Sprintf("%.40s", ask.Name))
	} else if _, err := fmt.Sscanf(cmp.Or(ask.After, "0 0 0"), "%d %d %d", &at.journal, &at.requests, &at.errors); err != nil || ask.Lines < 0 || ask.Lines > maxLines {
		return wire.AppLog{}, wire.Errorf(wire.Invalid, "ask for up to %d lines, after a place that an earlier answer gave", maxLines)
	}
	count, redactor := cmp.Or(ask.Lines, usualLines), known.redactor()
	lines, err := journalLines(ctx, apps.UnitPrefix(ask.Name)+"*", time.UnixMicro(max(at.journal, known.Forgotten.UnixMicro())), count, redactor)
	if len(lines) > 0 {
		at.journal = lines[len(lines)-1].Time.UnixMicro()
	}
	if known.Current.Number != 0 {
		requests, errors := known.Current.Logs()
		lines = append(lines, fileLines(ctx, errors, "nginx error", &at.errors, count, redactor)...)
		if !ask.OwnOnly {
			lines = append(lines, fileLines(ctx, requests, "nginx", &at.requests, count, redactor)...)
		}
	}
	slices.SortStableFunc(lines, func(a, b wire.AppLogLine) int {
		return a.Time.Truncate(time.Second).Compare(b.Time.Truncate(time.Second))
	})
	return wire.AppLog{Lines: lines[max(0, len(lines)-count):], Next: fmt.Sprintf("%d %d %d", at.journal, at.requests, at.errors)}, err
}

var journalLine = manifests.LazyPattern(`^(\d+)\.(\d{6}) ([^\s\[:]+)(?:\[\d+\])?: ?(.*)`)

// journalLines returns the last lines that some units wrote after a time.
func journalLines(ctx context.Context, units string, after time.Time, count int, redactor *redact.Redactor) (lines []wire.AppLogLine, err error) {
	from := "--lines=" + strconv.Itoa(count)
	if after.UnixMicro() > 0 {
		from = fmt.Sprintf("--since=@%d.%06d", after.Unix(), after.Nanosecond()/1000)
	}
	// With --all, a line in colour is not hidden as "blob data".
	text, err := actions.Own(ctx, command("journalctl", "--unit="+units, from, "--output=short-unix", "--no-hostname", "--quiet", "--all"), time.Minute, count, redactor)
	if strings.Contains(text, "Failed to add filter for units") { // none has ever written
		return nil, nil
	}
	var line wire.AppLogLine
	for raw := range strings.Lines(text) {
		if found := journalLine().FindStringSubmatch(raw); found != nil {
			micros, _ := strconv.ParseInt(found[1]+found[2], 10, 64)
			line.Time, line.From, raw = time.UnixMicro(micros), found[3], found[4]
		}
		line.Text = plain(raw)
		if line.Time.After(after) {
			lines = append(lines, line)
		}
	}
	return lines, err
}

var colours = manifests.LazyPattern("\x1b\\[[0-9;]*[A-Za-z]")

func plain(line string) string {
	return strings.ToValidUTF8(strings.TrimRight(colours().ReplaceAllString(line[:min(len(line), maxLine)], ""), " \r\n"), "")
}

var nginxTime = manifests.LazyPattern(`\[(\d\d/\w{3}/\d{4}:[\d:]{8} [+-]\d{4})\]|^(\d{4}/\d\d/\d\d [\d:]{8})`)

// fileLines returns the last lines that one of nginx's logs has past an offset, which it moves to the end.
func fileLines(ctx context.Context, path, from string, offset *int64, count int, redactor *redact.Redactor) (lines []wire.AppLogLine) {
	file, stat, err := disk.OpenRegular(path, syscall.O_NOFOLLOW)
	if err != nil {
		return nil
	}
	defer file.Close()
	// An offset that is not a line's start is from before a rotation, or an attempt to read half a secret.
	before := []byte{0}
	file.ReadAt(before, *offset-1)
	if before[0] != '\n' {
		*offset = 0
	}
	sieve, _ := excerpt.NewSieve(wire.Filter{Tail: count}, redactor)
	picked, _ := sieve.File(ctx, io.NewSectionReader(file, *offset, stat.Size-*offset), stat.Size-*offset)
	*offset = stat.Size
	when := time.Unix(stat.Mtim.Unix())
	for raw := range strings.Lines(string(picked.Text)) {
		if found := nginxTime().FindStringSubmatch(raw); found != nil && found[1] != "" {
			when, _ = time.Parse("02/Jan/2006:15:04:05 -0700", found[1])
		} else if found != nil {
			when, _ = time.ParseInLocation("2006/01/02 15:04:05", found[2], time.Local)
		}
		if !strings.Contains(raw, `"`+visitor+`"`) {
			lines = append(lines, wire.AppLogLine{Time: when, From: from, Text: plain(raw)})
		}
	}
	return lines
}
