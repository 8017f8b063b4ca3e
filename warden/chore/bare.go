package chore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"aromba/cage"
	"aromba/manifests"
)

// RunsBare reports whether the chore may run where no cage can be made. Nothing hides a file from
// it there, so it must be a script of ours that opens none, and that needs only to remove files.
func (c *Chore) RunsBare() bool {
	return c.Origin == Ours && c.Skill == "system" && c.Safety == manifests.Green && !c.IsTool && !c.HasNetwork() &&
		(c.Rebuilds() || len(c.Touches) == 0)
}

// strip makes a cage bare, and returns the folder of its files, which the caller must remove.
func (s *site) strip(ctx context.Context, c *cage.Cage, job Job, fences []string) (folder string, err error) {
	if !job.RunsBare() {
		return "", errors.New("it runs only in a cage, and none can be made on this machine")
	}
	if _, err := s.search(ctx, fences); err != nil {
		return "", err
	}
	if closed := append(s.closed, s.hidden...); len(closed) > 0 {
		return "", fmt.Errorf("%s must be kept from it, which takes a cage, and none can be made on this machine; clean up over SSH", Shown(closed[0]))
	}
	// In memory, since the disk may be full.
	if folder, err = os.MkdirTemp("/dev/shm", "aromba-chore-"); err != nil {
		return "", err
	}
	err = os.Mkdir(filepath.Join(folder, asksFolder), 0o700)
	for name, content := range c.Files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, name), content, 0o400))
	}
	c.Bare, c.Files, c.Hidden = true, nil, func() ([]string, error) { return nil, nil }
	return folder, err
}
