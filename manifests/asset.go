package manifests

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// An Asset is a file too large for the package, which is downloaded when the skill is installed.
type Asset struct {
	URL    string `toml:"url"`
	SHA256 string `toml:"sha256"`
	Size   int64  `toml:"size"`
	// Via names the other hosts that the download is redirected to.
	Via []string `toml:"via"`
}

// MaxAsset is the size of the largest asset.
const MaxAsset = 4 << 30

const (
	maxAddress = 2048
	maxVia     = 4
)

var (
	fileNamePattern = LazyPattern(`^[A-Za-z0-9][\w.-]{0,63}$`)
	sumPattern      = LazyPattern(`^[0-9a-f]{64}$`)
)

// Hosts returns each [Endpoint] that the download may reach, beginning with the URL's.
func (a Asset) Hosts() (endpoints []string) {
	if address, err := url.Parse(a.URL); err == nil {
		endpoints = append(endpoints, EndpointOf(address))
	}
	for _, host := range a.Via {
		if endpoint := Endpoint(host); !slices.Contains(endpoints, endpoint) {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

func checkFileName(name string) error {
	if !fileNamePattern().MatchString(name) {
		return fmt.Errorf(`%.40q is not a plain file name; use up to 64 letters, digits, dots, dashes and underscores, like "model.bin"`, name)
	}
	return nil
}

func (a *Asset) check() (key string, err error) {
	a.URL, a.SHA256 = strings.TrimSpace(a.URL), strings.ToLower(strings.TrimSpace(a.SHA256))
	address, ok := webAddress(a.URL)
	switch {
	case !ok:
		return "url", errNoAddress
	case address.Scheme != "https" && !namesLoopback(EndpointOf(address)):
		return "url", errors.New("plain http is only for this machine; use an https address")
	case !sumPattern().MatchString(a.SHA256):
		return "sha256", errors.New("write the 64 hex digits that sha256sum prints for the file")
	case a.Size < 1 || a.Size > MaxAsset:
		return "size", fmt.Errorf("write the file's size in bytes, from 1 to %d (4 GiB)", MaxAsset)
	case len(a.Via) > maxVia:
		return "via", tooMany(maxVia)
	}
	for i, host := range a.Via {
		if a.Via[i], err = cleanHost(strings.TrimSpace(host)); err != nil {
			return "via", err
		}
	}
	return "", nil
}
