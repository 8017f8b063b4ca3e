package warden

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/warden/doctor"
	"aromba/warden/state"
)

// AsPatient tells the doctor how a Warden would have a home. It changes nothing.
func AsPatient(home layout.Home, release layout.Release) *doctor.Patient {
	if current, err := filepath.EvalSymlinks(string(home.Current())); err == nil {
		release = layout.Release(current)
	}
	users := accountsOf(home, account{os.Geteuid(), os.Getegid()})
	// A private home knows its Worker by who owns the folder. If that was given away, the journal's group still tells.
	var own, journal unix.Stat_t
	unix.Lstat(home.WorkerData(), &own)
	unix.Lstat(home.Journal(), &journal)
	if home != layout.Installed && users.root.uid == 0 && !isSpare(own.Uid) && isSpare(journal.Gid) {
		users.worker = account{int(journal.Gid), int(journal.Gid)}
	}
	patient := &doctor.Patient{Home: home, Release: release, Worker: users.worker.uid, Relay: users.relay.uid, Dashboard: users.dashboard.uid, Exposed: checkRootsOwn(string(home)) != nil,
		ReserveFiles: reserveFiles, Room: 2 * reserveFiles * reserveFileSize}
	tops := []homeFolder{{home.Config(), users.root, 0o755}, {home.Data(), users.root, 0o755}}
	for _, folder := range slices.Concat(tops, users.folders(home), users.relaysFolders(home)) {
		patient.Folders = append(patient.Folders, doctor.Place{Path: folder.path, UID: folder.owner.uid, GID: folder.owner.gid, Mode: folder.mode})
	}
	for _, door := range users.doors(home) {
		patient.Sockets = append(patient.Sockets, doctor.Place{Path: door.path, UID: users.root.uid, GID: door.user.gid, Mode: 0o660})
	}
	for _, path := range []string{home.WorkerForRoot(), home.RelayForRoot(), home.RelayForLinks()} {
		patient.Sockets = append(patient.Sockets, doctor.Place{Path: path, UID: users.root.uid, GID: users.root.gid, Mode: 0o600})
	}
	patient.Changed = func(ctx context.Context, saved *state.State) (paths []string, err error) {
		idle := &Warden{home: home, release: release}
		idle.current.Store(&standing{state: saved})
		rendering, policyError := idle.editedPolicy()
		programs, releaseError := idle.changedReleases(ctx)
		skills, skillsError := idle.changedSkills(ctx)
		for _, finding := range slices.Concat(rendering, programs, skills) {
			paths = append(paths, finding.Path)
		}
		return paths, errors.Join(policyError, releaseError, skillsError)
	}
	return patient
}
