// Package sites learns from nginx's configuration which names this machine serves, and where.
package sites

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/files"
	"aromba/warden/policy"
)

// Configuration is where Debian, Ubuntu and nginx's own packages keep it.
const Configuration = "/etc/nginx/nginx.conf"

// AppPrefix begins the name of a hosted app's file.
const AppPrefix = "zz-aromba-"

const (
	maxFiles   = 2000    // a file counts each time that it is included
	maxBytes   = 8 << 20 // in all files together
	maxNesting = 16      // of includes
	maxListens = 32      // of one server
	maxSites   = 500
	maxLogs    = 100
)

// Served is what one reading of the configuration found. It is never changed.
type Served struct {
	// Listeners has the place to connect to for each [Origin].
	Listeners  map[string]netip.AddrPort
	AccessLogs []string
	// Partial is set if a file was closed or broken, or a limit was reached.
	Partial bool
}

func (s Served) Origins() []string { return slices.Sorted(maps.Keys(s.Listeners)) }

// Origin returns the one spelling of an address's scheme, host and port, as a person would write it.
func Origin(address *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(manifests.EndpointOf(address), usual)
}

// A Cache reads the configuration again only when its files, or the fences, have changed. Its zero
// value is ready for use.
type Cache struct {
	mutex  sync.Mutex
	policy *policy.Policy
	stamps map[string]string
	served Served
}

// Served returns the sites of the configuration that starts at top. With no such file there are none.
func (c *Cache) Served(top string, view files.View) Served {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, known := c.stamps[top]; !known || c.policy != view.Policy || c.stale() {
		r := reading{folder: filepath.Dir(top), stamps: map[string]string{}, read: func(name string, most int64) ([]byte, error) {
			// An app's name may look like a secret's, but its file holds none.
			if _, isFenced := view.Policy.Fence(name); strings.HasPrefix(filepath.Base(name), AppPrefix) && !isFenced {
				return readPlain(name, most)
			}
			return view.Whole(name, most)
		}}
		r.include(top, place{})
		c.policy, c.stamps, c.served = view.Policy, r.stamps, r.served()
	}
	return c.served
}

func (c *Cache) stale() bool {
	for pattern, stamp := range c.stamps {
		if _, now, _ := matching(pattern); now != stamp {
			return true
		}
	}
	return false
}

// matching returns the files that an include names, and a text that changes when any of them does.
func matching(pattern string) (names []string, stamp string, fault error) {
	// A wildcard over folders could have root walk the whole disk.
	if strings.Count(filepath.Dir(pattern), "*") > 1 {
		return nil, "", fmt.Errorf("the include %s has more than one wildcard among its folders", pattern)
	}
	// Glob says nothing of a folder that it may not list.
	if err := unix.Access(filepath.Dir(pattern), unix.R_OK|unix.X_OK); errors.Is(err, fs.ErrPermission) {
		return nil, "", fmt.Errorf("%s: %w", filepath.Dir(pattern), err)
	}
	found, fault := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	var stamps []byte
	for _, name := range found {
		var stat unix.Stat_t
		// As in nginx, a wildcard passes over dot files.
		if filepath.Base(name)[0] == '.' && filepath.Base(pattern)[0] != '.' {
			continue
		} else if err := unix.Stat(name, &stat); err == nil {
			names, stamps = append(names, name), fmt.Appendln(stamps, name, stat.Ino, stat.Size, stat.Ctim)
		} else if errors.Is(err, fs.ErrPermission) {
			fault = fmt.Errorf("%s: %w", name, err)
		}
	}
	return names, string(stamps), fault
}
