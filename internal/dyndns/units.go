package dyndns

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"aromba/internal/layout"
)

const home = layout.Installed

// ddclient parses what servers send, so it runs as no user of the machine, and is handed its file.
const service = `# Written by "aromba app dns".

[Unit]
Description=Dynamic DNS for %%i
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
ExecStart=/usr/bin/env ddclient -foreground -file ${CREDENTIALS_DIRECTORY}/ddclient.conf -cache ${CACHE_DIRECTORY}/cache
LoadCredential=ddclient.conf:%s
CacheDirectory=aromba-dns/%%i
TimeoutStartSec=5min
DynamicUser=yes
ProtectHome=yes
PrivateDevices=yes
CapabilityBoundingSet=
SystemCallFilter=@system-service
`

const timer = `# Written by "aromba app dns".

[Timer]
OnActiveSec=1min
OnUnitInactiveSec=5min

[Install]
WantedBy=timers.target
`

func unit(domain, kind string) string { return "aromba-dns@" + domain + "." + kind }
func unitFile(kind string) string     { return filepath.Join(layout.UnitFolder, unit("", kind)) }
func file(domain string) string       { return filepath.Join(home.DynamicDNS(), domain+".conf") }
func cache(domain string) string      { return filepath.Join("/var/cache/private/aromba-dns", domain) }

// TurnOn has the provider point the domain here, and from then on every five minutes if the address
// has changed. If that first update fails, all is left as it was.
func TurnOn(ctx context.Context, entry Entry) (address string, err error) {
	text, err := entry.configuration()
	if err != nil {
		return "", err
	}
	domain := entry.Domain
	before, absent := os.ReadFile(file(domain))
	err = errors.Join(os.MkdirAll(home.Apps(), 0o755), os.Chmod(home.Apps(), 0o755), os.MkdirAll(home.DynamicDNS(), 0o700),
		layout.Save(unitFile("service"), fmt.Appendf(nil, service, file("%i")), 0o644),
		layout.Save(unitFile("timer"), []byte(timer), 0o644),
		layout.Save(file(domain), []byte(text), 0o600), systemctl("daemon-reload"))
	if err == nil {
		address, err = update(ctx, entry)
	}
	switch {
	case err == nil:
		return address, systemctl("enable", "--now", unit(domain, "timer"))
	case absent != nil:
		return "", errors.Join(err, TurnOff(domain))
	}
	return "", errors.Join(err, forget(domain), layout.Save(file(domain), before, 0o600))
}

// update goes by ddclient's cache, since it ends well after many a refusal.
func update(ctx context.Context, entry Entry) (address string, err error) {
	if err := forget(entry.Domain); err != nil {
		return "", err
	}
	name, began := unit(entry.Domain, "service"), time.Now()
	exec.CommandContext(ctx, "systemctl", "start", name).Run()
	if status := statusOf(entry.Domain); status.Address != "" || ctx.Err() != nil {
		return status.Address, ctx.Err()
	}
	exec.Command("journalctl", "--sync").Run()
	since := fmt.Sprintf("--since=@%d.%06d", began.Unix(), began.Nanosecond()/1000)
	said, _ := exec.Command("journalctl", "--quiet", "--output=cat", "--lines=8", since, "--unit="+name).Output()
	advice := "check the token, and that the name exists there"
	if entry.Provider == Cloudflare && entry.Login == "" {
		advice += "; before version 3.10, as on Ubuntu 22.04, ddclient needs --login EMAIL and the global API key"
	}
	withoutToken := strings.TrimSpace(strings.ReplaceAll(string(said), entry.Token, "…"))
	return "", fmt.Errorf("the provider did not set the address of %s, so nothing was changed; %s\n%s", entry.Domain, advice, withoutToken)
}

// forget makes the next run an update, whatever the last one found.
func forget(domain string) error {
	// These fail for a unit that is not there, or has not failed.
	systemctl("stop", unit(domain, "service"))
	systemctl("reset-failed", unit(domain, "service"))
	return os.RemoveAll(cache(domain))
}

// TurnOff forgets a domain's token. The record stays as it is at the provider.
func TurnOff(domain string) error {
	systemctl("disable", "--now", unit(domain, "timer"))
	err := errors.Join(forget(domain), os.RemoveAll(filepath.Join("/var/cache/aromba-dns", domain)), os.RemoveAll(file(domain)))
	if left, _ := List(); len(left) == 0 {
		err = errors.Join(err, os.RemoveAll(unitFile("service")), os.RemoveAll(unitFile("timer")), systemctl("daemon-reload"))
	}
	return err
}

// A Status is how a domain's last update went.
type Status struct {
	Domain string `json:"domain"`
	Unit   string `json:"unit,omitempty"`
	// Address is empty unless the provider took it.
	Address string    `json:"address,omitempty"`
	Set     time.Time `json:"set,omitzero"`
}

// List returns every domain that is kept pointing here. Only root can.
func List() ([]Status, error) {
	list := []Status{}
	files, err := os.ReadDir(home.DynamicDNS())
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	for _, file := range files {
		if domain, ok := strings.CutSuffix(file.Name(), ".conf"); ok {
			list = append(list, statusOf(domain))
		}
	}
	return list, err
}

var (
	cachedGood    = regexp.MustCompile(`\bstatus(-ipv[46])?=good\b`)
	cachedAddress = regexp.MustCompile(`\bip(?:v[46])?=([0-9a-f.:]{3,45})\b`)
	cachedTime    = regexp.MustCompile(`\bmtime=(\d+)`)
)

func statusOf(domain string) Status {
	status := Status{Domain: domain, Unit: unit(domain, "service")}
	file, err := os.OpenFile(filepath.Join(cache(domain), "cache"), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return status
	}
	defer file.Close()
	cached, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	address, set := cachedAddress.FindSubmatch(cached), cachedTime.FindSubmatch(cached)
	if cachedGood.Match(cached) && address != nil && set != nil {
		seconds, _ := strconv.ParseInt(string(set[1]), 10, 64)
		status.Address, status.Set = string(address[1]), time.Unix(seconds, 0)
	}
	return status
}

func systemctl(words ...string) error {
	if said, err := exec.Command("systemctl", words...).CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl %s failed (%w): %s", words[0], err, strings.TrimSpace(string(said)))
	}
	return nil
}
