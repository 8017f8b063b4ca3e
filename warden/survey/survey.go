// Package survey is the owner's "scan": one look over the machine for data to fence, for signs that
// it is in production, and for a profile of it. It only looks. The Warden acts on its [Report].
//
//   - process.go: it runs in a process of its own, at idle priority
//   - machine.go: which filesystems it may touch, and in what order
//   - walk.go and rules.go: the walk, and what it takes for data
//   - finds.go: which finds are kept when there are too many
//   - databases.go and repositories.go: a closer look at those
//   - web.go and apps.go: the other signs of production
//   - profile.go and summary.go: the words for the assistant, and for the owner
package survey

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/mounts"
	"aromba/warden/state"
)

// How long each stage may take. Only tests change these.
var (
	walkTime         = 5 * time.Minute
	repositoriesTime = 2 * time.Minute
	signsTime        = time.Minute
)

// maxReasons bounds the reasons of one kind.
const maxReasons = 3

// An Order says what to look at.
type Order struct {
	// Top is the folder that stands for "/". The paths of an Order and a Report all include it.
	Top     string
	Release layout.Release
	// Decoys are never opened.
	Decoys []string
	// Sites has the listener for each origin that nginx serves, and AccessLogs has its logs.
	Sites      map[string]netip.AddrPort
	AccessLogs []string
}

type Report struct {
	// Found has the data, the surest first.
	Found   []wire.Holding
	Reasons []state.Reason
	Profile string
	Files   int
	// Gaps says what a limit kept it from, and Elsewhere has the network and FUSE mounts.
	Gaps, Elsewhere []string
}

// A survey is one look. Its paths are all relative to the top, and begin with a slash.
type survey struct {
	*machine
	order Order
	finds finds
	files atomic.Int64
	doing atomic.Value
	gaps  []string
}

func newSurvey(order Order, table []mounts.Mount) *survey {
	s := &survey{machine: newMachine(order.Top, table), order: order}
	s.doing.Store("starting")
	return s
}

func (s *survey) progress() string {
	return fmt.Sprintf("%s, %s so far", s.doing.Load(), wire.Count(int(s.files.Load()), "file"))
}

func (s *survey) gap(format string, values ...any) {
	s.gaps = append(s.gaps, fmt.Sprintf(format, values...))
}

func (s *survey) run(ctx context.Context) Report {
	s.walkAll(ctx)
	found := s.withoutCleanRepositories(ctx, s.kept())

	s.doing.Store("looking at sites and services")
	ctx, stop := context.WithTimeout(ctx, signsTime)
	defer stop()
	domains, running := s.answeringDomains(ctx), s.processes()
	report := Report{Profile: s.profile(domains, running, found), Files: int(s.files.Load()),
		Gaps: s.gaps, Elsewhere: s.elsewhere()}
	for _, find := range found {
		report.Found = append(report.Found, wire.Holding{Path: s.outside(find.path), What: find.what})
	}
	for _, reasons := range [][]state.Reason{domainReasons(domains), s.databaseReasons(found), s.trafficReasons(ctx, time.Now()), appReasons(running)} {
		report.Reasons = slices.Concat(report.Reasons, reasons[:min(len(reasons), maxReasons)])
	}
	return report
}
