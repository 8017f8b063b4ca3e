package main

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("backup_folders", "Alerts when the newest backup in a named folder is too old or too small", 30*time.Minute, watchBackups)
}

const (
	// backupSettles is how long nothing must be written before a backup counts as finished.
	backupSettles = 5 * time.Minute
	// In a folder of more files than this, a file is not a backup but a piece of one.
	mostBackupFiles = 100
	recentBackups   = 16
)

// A backupRecord has all that a fence tells of a folder, as it stood after the last finished backup.
type backupRecord struct {
	Bytes  int64     `json:"bytes"`
	Files  int64     `json:"files"`
	Newest time.Time `json:"newest"`
	// Usual is the size of a backup before they became small, and zero while they are not.
	Usual int64 `json:"usual,omitempty"`
	// Recent has a letter for each of the latest backups: s if it was small, and n if not.
	Recent string `json:"recent,omitempty"`
	// Refused is when the Warden last would not measure it. It tells the owner each time, so a day passes before another try.
	Refused time.Time `json:"refused,omitzero"`
}

func watchBackups(server *sdk.Server, last map[string]backupRecord) (map[string]backupRecord, error) {
	folders := server.Setting("backups")
	if len(folders) == 0 {
		return nil, nil
	}
	all, err := mountedDisks(server)
	if err != nil {
		return nil, err
	}
	next := map[string]backupRecord{}
	for _, folder := range folders {
		folder = strings.TrimSpace(folder)
		subject := shownPath(path.Clean(folder))
		if _, again := next[subject]; again || folder == "" {
			continue
		}
		record, trouble := last[subject], "The backups in %s cannot be checked, because their disk does not answer."
		if !diskOf(all, folder).silent {
			trouble = record.check(server, sdk.Measure{Path: folder, Milliseconds: 50_000 / len(folders)})
		}
		next[subject] = record
		if trouble != "" {
			server.Alert(sdk.Alert{Subject: subject, Text: strings.Replace(trouble, "%s", subject, 1), Recovery: "The backups in " + subject + " are in order again."})
		}
	}
	return next, nil
}

// check returns what is wrong, with %s in the place of the folder.
func (r *backupRecord) check(server *sdk.Server, folder sdk.Measure) (trouble string) {
	const refused = "The backups in %s cannot be checked, because Aromba may not look there. Keep them in another folder, or take this one out of the setting backups."
	now := server.Now()
	if now.Sub(r.Refused).Abs() < 24*time.Hour {
		return refused
	}
	tree, err := server.Measure(folder)
	age := now.Sub(tree.Newest)
	fresh := age.Hours() <= server.NumberSetting("backup_hours", 0)
	switch {
	case errors.Is(err, sdk.ErrRefused):
		r.Refused = now
		return refused
	case errors.Is(err, sdk.ErrMissing):
		return "The backup folder %s does not exist. It may have been moved or deleted, or its disk may not be mounted."
	case err != nil:
		return "The backups in %s cannot be checked: " + phrase.Cut(err.Error(), longestLine) + "."
	case (tree.Partial || tree.Unreadable > 0) && !fresh:
		return "No new backup was found in %s, but not all of it could be looked at. Name the folder inside it that the newest backups go to."
	case tree.Files == 0:
		return "The backup folder %s is empty. The backups may have been deleted, or their disk may not be mounted."
	case age < -24*time.Hour:
		return "A file in %s is dated in the future, which would hide it if the backups stopped. Delete it or correct its date."
	case !fresh:
		return "The newest backup in %s is " + phrase.Span(age) + " old. Check the job that makes them."
	case age.Abs() >= backupSettles && !tree.Partial && tree.Unreadable == 0:
		r.settle(tree, server.NumberSetting("backup_size", 0)/100)
	}
	if r.Usual > 0 && server.NumberSetting("backup_size", 0) > 0 {
		return fmt.Sprintf("The newest backup in %%s is much smaller than those before it, which took about %s each. It may have been cut short.", phrase.Amount(r.Usual))
	}
	return ""
}

// settle takes in a finished backup. One is small under a share of the usual size.
func (r *backupRecord) settle(tree sdk.Tree, share float64) {
	if size, usual, known := r.newBackup(tree); known {
		if r.Usual > 0 {
			usual = r.Usual
		}
		letter := "n"
		r.Usual = 0
		if float64(size) < share*float64(usual) {
			// Where small ones keep coming between large ones, the folder holds backups of two kinds.
			letter = "s"
			if strings.Count(r.Recent, "sn") < 2 {
				r.Usual = usual
			}
		}
		r.Recent = (r.Recent + letter)[max(len(r.Recent)+1-recentBackups, 0):]
	}
	r.Bytes, r.Files, r.Newest = tree.Bytes, tree.Files, tree.Newest
}

// newBackup works out the size of what has been added from the folder's totals alone, beside the size of those before.
func (r *backupRecord) newBackup(tree sdk.Tree) (size, usual int64, known bool) {
	added, grown := tree.Files-r.Files, tree.Bytes-r.Bytes
	if r.Files == 0 || !tree.Newest.After(r.Newest) {
		return 0, 0, false
	}
	usual = r.Bytes / r.Files
	switch {
	case r.Files > mostBackupFiles:
		return tree.Bytes, r.Bytes, true
	case added > 0:
		return grown / added, usual, true
	}
	// It took the place of older ones. Where a backup has several files, they must not each pass for one.
	replacing := max(usual, r.Bytes/32)
	return replacing + grown - added*usual, replacing, added >= -1
}
