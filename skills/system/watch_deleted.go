package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("deleted_files", "Alerts when a program keeps large deleted files open, so that their space is not freed", 30*time.Minute, watchDeleted)
}

var deletedThresholds = thresholds{setting: "deleted_files", slack: 2}

// A deletedHolder is a service, or a program outside any, that has deleted files open on one disk.
type deletedHolder struct {
	disk filesystem
	// biggest is the first of its files.
	biggest sdk.OpenFile
	bytes   int64
}

func watchDeleted(server *sdk.Server, _ struct{}) (none struct{}, err error) {
	all, err := mountedDisks(server)
	if err != nil {
		return none, err
	}
	// In memory, a file that is deleted at once is the usual way to share it.
	all = slices.DeleteFunc(all, func(f filesystem) bool { return f.Type == "tmpfs" || f.silent })
	holders, err := holdersOfDeleted(server, all)
	for _, holder := range first(holders, 20) {
		subject := holder.name() + " on " + shownPath(holder.disk.Mount)
		if deletedThresholds.judge(server, subject, float64(holder.bytes)*100/float64(max(holder.disk.Bytes.Total, 1))) > fine {
			server.Alert(sdk.Alert{Subject: subject, Fix: restartOf(holder.biggest.Unit),
				Text:     fmt.Sprintf("%s %s gets that space back when it is restarted.", holder, holder.disk.called()),
				Recovery: holder.name() + " has let go of its deleted files."})
		}
	}
	return none, err
}

// holdersOfDeleted returns those that hold most first.
func holdersOfDeleted(server *sdk.Server, disks []filesystem) (holders []deletedHolder, err error) {
	open, err := server.OpenFiles(sdk.Open{Deleted: true})
	for _, file := range open.Files {
		on := slices.IndexFunc(disks, func(f filesystem) bool { return slices.Contains(f.ids, file.Filesystem) })
		if on < 0 {
			continue
		}
		holder := deletedHolder{disks[on], file, file.Bytes}
		if at := slices.IndexFunc(holders, holder.same); at >= 0 {
			holders[at].bytes += file.Bytes
		} else {
			holders = append(holders, holder)
		}
	}
	slices.SortStableFunc(holders, func(a, b deletedHolder) int { return cmp.Compare(b.bytes, a.bytes) })
	return holders, err
}

func (h deletedHolder) same(other deletedHolder) bool {
	return h.disk.Mount == other.disk.Mount && h.name() == other.name()
}

func (h deletedHolder) service() string { return restartable(h.biggest.Unit) }

func (h deletedHolder) name() string {
	return phrase.Cut(cmp.Or(h.service(), phrase.Visible(h.biggest.Program), "A program"), 100)
}

func (h deletedHolder) String() string {
	who := fmt.Sprintf("The program %s (process %d)", h.name(), h.biggest.Process)
	if h.service() != "" {
		who = fmt.Sprintf("The service %s (%s, process %d)", h.name(), phrase.Visible(h.biggest.Program), h.biggest.Process)
	}
	text := fmt.Sprintf("%s still has %s of deleted files open", who, phrase.Amount(h.bytes))
	if h.biggest.Path != "" {
		text += ", such as " + shownPath(h.biggest.Path)
	}
	return text + "."
}
