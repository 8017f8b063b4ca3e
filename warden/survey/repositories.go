package survey

import (
	"context"
	"io"
	"slices"
	"time"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
)

// Only tests change it.
var repositoryTime = 30 * time.Second

// statusScript prints the first byte of git's list of changes. Naming the folders lets git work in
// another user's repository, and keeps that one's config from naming others.
const statusScript = `set -o pipefail; git --git-dir="$1/.git" --work-tree="$1" --no-optional-locks -c core.fsmonitor=false -c core.hooksPath=/dev/null \
	status --porcelain --untracked-files=normal | head -c 1`

// withoutCleanRepositories keeps only those repositories that are known to have uncommitted changes.
func (s *survey) withoutCleanRepositories(ctx context.Context, found []find) []find {
	ctx, stop := context.WithTimeout(ctx, repositoriesTime)
	defer stop()
	var unknown []string
	// One repository that hangs git costs its user's others their turn, and nobody else's.
	hung := map[string]bool{}
	found = slices.DeleteFunc(found, func(find find) bool {
		if find.rank != repository {
			return false
		}
		name := s.outside(find.path)
		s.doing.Store("asking git about " + name)
		var changed written
		report := cage.Report{Stopped: cage.Cancelled}
		if ctx.Err() == nil && !hung[find.share] && !s.holdsTrap(find.path) {
			report = s.gitStatus(ctx, name, &changed)
			hung[find.share] = report.Stopped == cage.TooLong
		}
		if !changed && (report.Status != 0 || report.Stopped != "") {
			unknown = append(unknown, name)
		}
		return !bool(changed)
	})
	if len(unknown) > 0 {
		s.gap("%s that git could not check for changes in a cage: %s", wire.Count(len(unknown), "project"), some(unknown))
	}
	return found
}

// holdsTrap is true of a folder in which git would open a decoy, or touch a mount that may hang.
func (s *survey) holdsTrap(folder string) bool {
	for point := range s.mounted {
		if manifests.Within(point, folder) && !s.local(point) {
			return true
		}
	}
	return slices.ContainsFunc(s.order.Decoys, func(decoy string) bool { return manifests.Within(decoy, s.outside(folder)) })
}

// gitStatus runs git in a cage, since a repository's config can name commands. They can change
// nothing there, and see only that repository and the system's programs.
func (s *survey) gitStatus(ctx context.Context, folder string, output io.Writer) cage.Report {
	failed := cage.Report{Stopped: cage.Cancelled}
	place, err := cage.Open(folder)
	if err != nil {
		return failed
	}
	defer place.Close()
	report, err := cage.Cage{Shim: s.order.Release.Shim(), Command: []string{"/bin/bash", "-c", statusScript, "status", folder},
		Environment: []string{"PATH=/usr/bin:/bin"}, Reads: []cage.Place{place}, Veiled: append(chore.Veiled(), "/etc"),
		Hidden: func() ([]string, error) { return nil, nil }, Protected: rules.Protected,
		Output: output, Errors: io.Discard, Limits: cage.Limits{Time: repositoryTime}}.Run(ctx)
	if err != nil {
		return failed
	}
	return report
}

// written notes only whether anything was.
type written bool

func (w *written) Write(output []byte) (int, error) {
	*w = *w || len(output) > 0
	return len(output), nil
}
