package warden

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/disk"
	"aromba/warden/gate"
)

// downloadStall is how long the Worker may send nothing of a file.
const downloadStall = 2 * time.Minute

// bringAssets downloads what a skill of the release needs before it is turned on.
func (c *call) bringAssets(ask wire.SkillName) (wire.Step, error) {
	c.line.Subject = ask.Skill
	defer c.takeShelf()()
	skill, err := c.soundSkill(ask.Skill)
	if err != nil {
		return wire.Step{}, err
	}
	if err := c.shelf.Bring(skill, c.state.Skills[ask.Skill], c.download); err != nil {
		return wire.Step{}, fmt.Errorf("the %s skill cannot be turned on: %w", ask.Skill, err)
	}
	return wire.Step{Done: true}, nil
}

// download has the Worker fetch an asset, whose hosts are open to it until the result is closed.
// Its caller holds the shelf.
func (c *call) download(name string, asset manifests.Asset) (io.ReadCloser, error) {
	if err := needRoom(c.home.WardenData(), asset.Size); err != nil {
		return nil, err
	}
	hosts := asset.Hosts()
	c.downloading.Store(&gate.Pass{Hosts: hosts})
	file, err := c.transfer(c.ctx, name, asset.Size, wire.Location{URL: asset.URL, Hosts: hosts})
	if err != nil {
		c.downloading.Store(nil)
		return nil, err
	}
	file.closed = func() { c.downloading.Store(nil) }
	return file, nil
}

func needRoom(folder string, size int64) error {
	if room, _ := disk.Room(folder); room < size+reserveFiles*reserveFileSize {
		return wire.Errorf(wire.Limit, "it takes %s, and the disk has %s free; make room", chore.Size(size), chore.Size(room))
	}
	return nil
}

// transfer has the Worker fetch a file, for as long as ctx lasts.
func (c *call) transfer(ctx context.Context, name string, size int64, location wire.Location) (*transfer, error) {
	conn, err := wire.Download.Open(ctx, c.worker, location)
	if err != nil {
		return nil, err
	}
	return &transfer{call: c, conn: conn, name: name, size: size, closed: func() {}, release: context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

// A transfer is a file on its way from the Worker.
type transfer struct {
	call       *call
	conn       net.Conn
	release    func() bool
	closed     func()
	name       string
	done, size int64
	reported   time.Time
}

func (t *transfer) Read(into []byte) (int, error) {
	if time.Since(t.reported) > time.Second/4 {
		t.reported = time.Now()
		t.call.progress(fmt.Sprintf("downloading %s: %s of %s", t.name, chore.Size(t.done), chore.Size(t.size)))
	}
	t.conn.SetReadDeadline(time.Now().Add(downloadStall))
	length, err := t.conn.Read(into)
	t.done += int64(length)
	return length, err
}

func (t *transfer) Close() error {
	t.closed()
	t.release()
	return t.conn.Close()
}

func (c *call) readAsset(ask wire.AssetArguments) (wire.Excerpt, error) {
	c.line.Subject = ask.Name
	if _, ok := c.grant.Manifest.Assets[ask.Name]; !ok {
		return wire.Excerpt{}, lacks(c.grant.Name, "asset", ask.Name, c.grant.Manifest.Assets)
	}
	sieve, err := c.sieve(ask.Filter)
	if err != nil {
		return wire.Excerpt{}, err
	}
	file, err := os.Open(filepath.Join(c.grant.AssetsFolder(), ask.Name))
	if err != nil {
		return wire.Excerpt{}, err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(ask.Name, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return wire.Excerpt{}, wire.Errorf(wire.Invalid, "the asset %s is not gzipped, as its name says: %v", ask.Name, err)
		}
	}
	lines, err := sieve.Stream(c.ctx, text)
	c.text, lines.Partial = lines.Text, lines.Partial || sieve.Missed()
	return lines.Excerpt, err
}
