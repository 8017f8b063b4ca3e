package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// A spaceHunt looks for what fills a disk and what would free it, for as long as an alert can wait.
// Whatever it cannot measure it passes over.
type spaceHunt struct {
	server *sdk.Server
	disks  []filesystem
	ends   time.Time
}

func newSpaceHunt(server *sdk.Server, disks []filesystem) *spaceHunt {
	return &spaceHunt{server, disks, time.Now().Add(20 * time.Second)}
}

// search returns a sentence on the culprit, and the chore that would free most, if any is worth running.
func (h *spaceHunt) search(f filesystem) (culprit string, best *sdk.Proposal) {
	most := f.Bytes.Total / 1000
	offer := func(bytes int64, proposal *sdk.Proposal) {
		if bytes > most && proposal != nil {
			most, best = bytes, proposal
		}
	}
	// These follow the chores' own folders and defaults.
	journal := h.older(f, 30, "/var/log/journal")
	offer(journal, fix("old-journal"))
	offer(h.older(f, 30, "/var/log")-journal, fix("rotated-logs"))
	offer(h.older(f, 10, "/tmp", "/var/tmp"), fix("old-temp-files"))
	offer(h.older(f, 0, "/var/cache/apt/archives"), fix("apt-cache"))
	offer(h.containerLogs(f), fix("container-logs"))
	offer(h.older(f, 30, h.userCaches()...), fix("user-caches"))
	// Docker may well hang on a full disk, so this goes by what it last said.
	if docker := (dockerSpace{}); h.server.Recall("docker_space", &docker) && diskOf(h.disks, containerFolder).Mount == f.Mount {
		offer(docker.Leftovers, fix("docker-leftovers"))
	}

	if !isUnder(f.Mount, "/dev") { // which nothing may look into
		culprit = "See what fills it: /disk " + shownPath(f.Mount)
	}
	var biggest int64
	if tree := h.measure(f, sdk.Measure{Path: f.Mount, Top: notable * deepest, Depth: deepest, Milliseconds: 3000}); !tree.Partial {
		if part, found := biggestPart(tree); found {
			culprit, biggest = fmt.Sprintf("The biggest part is %s, at %s.", shownPath(part.Path), phrase.Amount(part.Bytes)), part.Bytes
		}
	}
	if holders, _ := holdersOfDeleted(h.server, []filesystem{f}); len(holders) > 0 {
		offer(holders[0].bytes, restartOf(holders[0].biggest.Unit))
		if holders[0].bytes > max(biggest, f.Bytes.Total/20) {
			culprit = holders[0].String()
		}
	}
	return culprit, best
}

// tooManyFiles says that a disk's inodes are running out, and goes down to the folder that has most of them.
func (h *spaceHunt) tooManyFiles(f filesystem) string {
	text := fmt.Sprintf("%s holds too many files: %d%% of its inodes are used. At 100%% no file can be made there, however much space is free.",
		f.called(), f.Inodes.Percent)
	if isUnder(f.Mount, "/dev") {
		return text
	}
	count := func(folder string) sdk.Tree {
		return h.measure(f, sdk.Measure{Path: folder, Top: 2 * notable, Milliseconds: 2000})
	}
	whole := count(f.Mount)
	crowded := whole
	for range deepest {
		var most sdk.Tree
		for _, folder := range crowded.BiggestFolders {
			if most.Files > crowded.Files/2 {
				break
			} else if inside := count(folder.Path); inside.Files > most.Files {
				most = inside
			}
		}
		if most.Files <= whole.Files/3 {
			break
		}
		crowded = most
	}
	if crowded.Path != whole.Path {
		text += fmt.Sprintf(" The folder with most is %s, at %s or more.", shownPath(crowded.Path), phrase.Count(roughly(crowded.Files), "file"))
	}
	return text
}

// biggestPart prefers a file to a folder of which it is most. One of many files at the top is no culprit.
func biggestPart(tree sdk.Tree) (part sdk.Size, found bool) {
	part = tree.Size
	if folders := shares(tree); len(folders) > 0 {
		part = folders[0].Size
	}
	if files := tree.BiggestFiles; len(files) > 0 && files[0].Bytes > part.Bytes/2 {
		part = files[0]
	}
	return part, part != tree.Size && part.Bytes > tree.Bytes/notable
}

// measure touches no other filesystem, which could hang.
func (h *spaceHunt) measure(f filesystem, ask sdk.Measure) sdk.Tree {
	if time.Now().Before(h.ends) && diskOf(h.disks, ask.Path).Mount == f.Mount {
		if tree, err := h.server.Measure(ask); err == nil && diskOf(h.disks, tree.Path).Mount == f.Mount {
			return tree
		}
	}
	return sdk.Tree{Partial: true}
}

func (h *spaceHunt) older(f filesystem, days int, folders ...string) (bytes int64) {
	for _, folder := range folders {
		bytes += h.measure(f, sdk.Measure{Path: folder, Before: time.Now().AddDate(0, 0, -days), Milliseconds: 1000}).Old
	}
	return bytes
}

func (h *spaceHunt) containerLogs(f filesystem) (bytes int64) {
	for _, file := range h.measure(f, sdk.Measure{Path: containerFolder, Top: 100, Milliseconds: 1000}).BiggestFiles {
		if file.Bytes > 100<<20 && strings.Contains(path.Base(file.Path), "-json.log") {
			bytes += file.Bytes
		}
	}
	return bytes
}

func (h *spaceHunt) userCaches() (folders []string) {
	const mostHomes = 6
	homes := []string{"/root"}
	accounts, _ := h.server.Read("/etc/passwd", sdk.Filter{Contains: ":/home/"})
	for line := range strings.Lines(accounts.Text) {
		if fields := strings.Split(line, ":"); len(fields) > 5 && path.Dir(fields[5]) == "/home" && !slices.Contains(homes, fields[5]) {
			homes = append(homes, fields[5])
		}
	}
	for _, home := range first(homes, mostHomes) {
		for _, cache := range []string{".cache/pip", ".cache/go-build", ".cache/composer/files", ".npm/_cacache"} {
			folders = append(folders, home+"/"+cache)
		}
	}
	return folders
}
