package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/apps"
)

// share has the manifest in the shared folder while use runs. It stays only if that succeeds and keep is set.
func (m appManifest) share(ctx context.Context, instance *instance, keep bool, use func(context.Context) error) error {
	if m.isShared {
		return use(ctx)
	}
	// The Warden makes the folder, and a failure to reach it explains itself best.
	if _, err := wire.Status.Send(ctx, instance.warden, wire.None{}); err != nil && !instance.named && instance.home != layout.Installed {
		return errors.New(`only an installed Aromba hosts apps; run "sudo aromba install" first`)
	} else if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	lock, err := os.OpenFile(instance.home.AppLock(m.app.Name), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return fmt.Errorf("another command is at work on %s; let it end first", m.app.Name)
	}
	// Drafts lie where the dashboard cannot reach them.
	drafts, err := os.MkdirTemp(instance.home.WardenConfig(), "manifest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	putBack, err := replaceManifest(instance.home.AppManifest(m.app.Name), drafts, m.app.Text)
	if err != nil {
		return fmt.Errorf("the manifest cannot be put in %s: %w", instance.home.AppManifests(), err)
	}
	err = use(ctx)
	isUnanswered := errors.Is(err, errInterrupted) || errors.Is(err, wire.ErrDown)
	if keep && (err == nil || isUnanswered && m.wasApplied(instance)) {
		return err
	}
	return errors.Join(err, putBack())
}

// wasApplied tells how a change went whose answer never came. The Warden may be some moments in ending it.
func (m appManifest) wasApplied(instance *instance) bool {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	for {
		if app, err := wire.ShowApp.Send(ctx, instance.warden, wire.AppName{Name: m.app.Name}); err != nil || app.Doing == "" {
			applied, _ := apps.ReadApplied()
			return applied[m.app.Name].App.Text == m.app.Text
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// checkInPlace keeps the dashboard from putting back a manifest that root once wrote for an app of
// another user. It can rename such a file, but not hide that: only the time of its last change of status moves.
func (m appManifest) checkInPlace(ctx context.Context, instance *instance) error {
	const whileSaved = 2 * time.Second
	stat := m.file.Sys().(*syscall.Stat_t)
	if !m.isShared || time.Unix(stat.Ctim.Unix()).Sub(m.file.ModTime()) < whileSaved {
		return nil
	}
	app, err := wire.ShowApp.Send(ctx, instance.warden, wire.AppName{Name: m.app.Name})
	if err != nil || m.app.HasOwnUser() && !app.AtTerminal || app.Digest == m.digest() {
		return err
	}
	return fmt.Errorf("%s was moved into place after it was written, as the dashboard could do with an old one; "+
		"read it, then run \"touch %[1]s\" and try again", m.path)
}

// replaceManifest only renames in the shared folder, so it opens nothing that the dashboard left there.
// What is put back is the very file from before, since its owner says who wrote it.
func replaceManifest(path, drafts, text string) (putBack func() error, err error) {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	draft, before := filepath.Join(drafts, "next"), filepath.Join(drafts, "before")
	if err := layout.Save(draft, []byte(text), 0o600); err != nil {
		return nil, err
	}
	ours, err := os.Lstat(draft)
	if err = errors.Join(err, os.Chown(draft, -1, int(folder.Sys().(*syscall.Stat_t).Gid)), os.Chmod(draft, 0o640)); err != nil {
		return nil, err
	}
	absent := os.Link(path, before)
	if absent != nil && !errors.Is(absent, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is in the way (%w); remove it", filepath.Base(path), errors.Unwrap(absent))
	}
	if err := os.Rename(draft, path); err != nil {
		return nil, err
	}
	return func() error {
		if now, err := os.Lstat(path); err != nil || !os.SameFile(now, ours) {
			return nil // a later edit stands
		} else if absent != nil {
			return os.Remove(path)
		}
		return os.Rename(before, path)
	}, layout.SyncFolder(filepath.Dir(path))
}
