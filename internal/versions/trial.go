package versions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
)

// A Verdict is how a release has fared on this machine. It is kept in the name of an empty file.
type Verdict string

const (
	OnTrial     Verdict = "on-trial"
	failedOnce  Verdict = "failed-once"
	failedTwice Verdict = "failed-twice"
	// Failed is for a release that was rolled back by itself, and Unwanted for one that the owner rolled back.
	Failed   Verdict = "failed"
	Unwanted Verdict = "unwanted"
	Passed   Verdict = "passed"
)

// afterFailure has a row for Failed since a crash can come between that verdict and its rollback.
var afterFailure = map[Verdict]Verdict{OnTrial: failedOnce, failedOnce: failedTwice, failedTwice: Failed, Failed: Failed}

// Pending reports whether a failure still counts against the release.
func (v Verdict) Pending() bool { return afterFailure[v] != "" }

func (v Verdict) rolledBack() bool { return v == Failed || v == Unwanted }

// Verdicts has the current release unless it was the first, and each that was ever rolled back.
func Verdicts(home layout.Home) map[string]Verdict {
	verdicts := map[string]Verdict{}
	marks, _ := os.ReadDir(home.Trials())
	for _, mark := range marks {
		version, verdict, _ := strings.Cut(mark.Name(), "=")
		verdicts[version] = Verdict(verdict)
	}
	return verdicts
}

// RolledBack lists the versions that are never installed again.
func RolledBack(home layout.Home) (versions []string) {
	for version, verdict := range Verdicts(home) {
		if verdict.rolledBack() {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

func markOf(home layout.Home, version string, verdict Verdict) string {
	return filepath.Join(home.Trials(), version+"="+string(verdict))
}

func mark(home layout.Home, version string, verdict Verdict) error {
	if before, marked := Verdicts(home)[version]; marked {
		return rename(markOf(home, version, before), markOf(home, version, verdict))
	}
	if err := os.MkdirAll(home.Trials(), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(markOf(home, version, verdict), nil, 0o644); err != nil {
		return err
	}
	return layout.SyncFolder(home.Trials())
}

// Pass ends a release's trial, so that no later failure is put down to it.
func Pass(home layout.Home, version string) error { return mark(home, version, Passed) }

// CountFailure counts a failed run of the current release, if that is on trial, and rolls it back at the third.
func CountFailure(home layout.Home) error {
	version := Current(home)
	switch verdict := afterFailure[Verdicts(home)[version]]; verdict {
	case "":
		return nil
	case Failed:
		return RollBack(home, Failed)
	default:
		return mark(home, version, verdict)
	}
}

// CanRollBack returns why there is no way back, if there is none.
func CanRollBack(home layout.Home) error {
	if Previous(home) == "" {
		return fmt.Errorf("%s has no version before this one to go back to; install the one that you want with its \"aromba install\"", home.Programs())
	}
	return nil
}

// RollBack makes the previous release the current one. There is then no previous one, so nothing
// of the release that was given up runs again.
func RollBack(home layout.Home, why Verdict) error {
	if err := CanRollBack(home); err != nil {
		return err
	}
	if err := mark(home, Current(home), why); err != nil {
		return err
	}
	return rename(string(home.Previous()), string(home.Current()))
}
