package warden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/integrity"
	"aromba/warden/policy"
	"aromba/warden/state"
)

// shownDifferences keeps a finding within a message.
const shownDifferences = 8

// findings returns all that differs. It takes none of the Warden's locks.
func (w *Warden) findings(ctx context.Context) ([]wire.Finding, error) {
	edits, editsError := w.editedData()
	rendering, policyError := w.editedPolicy()
	releases, releaseError := w.changedReleases(ctx)
	skills, skillsError := w.changedSkills(ctx)
	return slices.Concat(edits, rendering, releases, skills), errors.Join(editsError, policyError, releaseError, skillsError)
}

func (w *Warden) sealedFiles() []string { return []string{w.home.WardenState(), w.home.NetworkFile()} }

func (w *Warden) editedData() (findings []wire.Finding, _ error) {
	for _, path := range w.sealedFiles() {
		edit, err := integrity.Check(path)
		if err != nil {
			return findings, err
		} else if edit == nil {
			continue
		}
		finding := wire.Finding{Path: path, Differs: "was edited outside Aromba", Repair: `"aromba integrity repair" keeps what Aromba is running on`}
		switch {
		case edit.Removed:
			finding.Differs = "was removed or emptied"
		case edit.Damaged:
			finding.Differs = "was damaged"
		default:
			finding.Repair += `, and "aromba integrity accept" takes the edited file, which is kept as ` + edit.Kept
		}
		if len(edit.Parts) > 0 {
			finding.Differs += fmt.Sprintf(" (in %s)", some(edit.Parts, "%.40q"))
		}
		if edit.Uncopied {
			finding.Differs += `, and its copy is lost, so Aromba may be running on what was found. Look over "aromba status", "aromba fence" and "aromba network"`
		} else {
			finding.Differs += ", so Aromba has gone back to its own copy"
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// editedPolicy passes both this version's rendering and the last one written, which is then renewed.
func (w *Warden) editedPolicy() ([]wire.Finding, error) {
	written := w.current.Load().state.Integrity.Policy
	content, err := os.ReadFile(w.home.PolicyFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if written == "" || written == integrity.Sum(content) || string(content) == policy.Render() {
		return nil, nil
	}
	return []wire.Finding{{Path: w.home.PolicyFile(), Differs: "was edited or removed, which changes no rule, since it only shows them",
		Repair: `"aromba integrity repair" writes it again`}}, nil
}

// checksRelease is false for a private home, which runs from a folder that its user rebuilds or moves at will.
func checksRelease(home layout.Home, release layout.Release) bool {
	return home == layout.Installed || home.Holds(release)
}

// releases has the running one, and the previous, whose Warden runs as root after each stop.
func (w *Warden) releases() []layout.Release {
	previous := versions.Previous(w.home)
	if previous == w.release.Version() || w.current.Load().state.Integrity.Releases[previous] == nil {
		return []layout.Release{w.release}
	}
	return []layout.Release{w.release, w.home.Release(previous)}
}

// isPublished reports whether this is a publisher's build, whose files nobody can vouch for in the publisher's place.
func (w *Warden) isPublished() bool { return w.updates.ReleaseKey != "" }

func (w *Warden) changedReleases(ctx context.Context) (findings []wire.Finding, _ error) {
	if len(w.current.Load().state.Integrity.Releases) == 0 {
		return nil, nil
	}
	for _, release := range w.releases() {
		baseline := w.current.Load().state.Integrity.Releases[release.Version()]
		found, err := integrity.OfRelease(ctx, release)
		// One that an update has removed meanwhile is missing its files by right.
		if !slices.Contains(w.releases(), release) {
			continue
		} else if err != nil {
			return findings, err
		} else if maps.Equal(baseline, found) {
			continue
		}
		repair := `Put the release's own files back; or, if you made this change, run "aromba integrity accept"`
		if release != w.release {
			repair = "It is kept for a rollback. Put its own files back, or remove that folder"
		} else if w.isPublished() {
			repair = "Put the release's own files back, or install it again from its tarball or its .deb"
		}
		findings = append(findings, wire.Finding{Path: string(release), Differs: "is not what was installed: " + some(baseline.Differences(found), "%.120s"), Repair: repair})
	}
	return findings, nil
}

func (w *Warden) changedSkills(ctx context.Context) (findings []wire.Finding, _ error) {
	skills := w.current.Load().state.Skills
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		for _, kept := range []state.Copy{skills[name].Installed, skills[name].Previous} {
			if kept.Folder == "" {
				continue
			}
			folder := filepath.Join(w.home.Skills(), kept.Folder)
			differences, err := integrity.InSkill(ctx, folder, kept.Sums)
			if err != nil {
				return findings, err
			}
			// A copy that has been removed meanwhile is missing its files by right.
			if now := w.current.Load().state.Skills[name]; len(differences) > 0 && (now.Installed == kept || now.Previous == kept) {
				findings = append(findings, wire.Finding{Path: folder, Differs: fmt.Sprintf("is not the %s skill as it was installed: %s", name, some(differences, "%.120s")),
					Repair: fmt.Sprintf(`Run "aromba skill remove %s", and install it again`, name)})
			}
		}
	}
	return findings, nil
}

// some lists the first few items.
func some(items []string, format string) string {
	var shown []string
	for _, item := range items[:min(len(items), shownDifferences)] {
		shown = append(shown, fmt.Sprintf(format, item))
	}
	if more := len(items) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
