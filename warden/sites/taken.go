package sites

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"aromba/warden/disk"
)

// Taken is what nginx's sites already have, so that a new one may not.
type Taken struct {
	// Names are as written in a server_name, with wildcards and patterns.
	Names []Claim
	// Folders are served from. Each is cut before any variable in it.
	Folders []Claim
	Ports   map[int]bool
}

// A Claim is a name or a folder, and the file that has it.
type Claim struct{ Text, File string }

// ReadTaken reads the configuration that starts at top, but for the files to skip. Unlike
// [Cache.Served] it heeds no fence, and fails unless it has read all.
func ReadTaken(top string, skip func(file string) bool) (Taken, error) {
	r := reading{folder: filepath.Dir(top), stamps: map[string]string{}, read: func(name string, most int64) ([]byte, error) {
		if skip(name) {
			return nil, nil
		}
		return readPlain(name, most)
	}}
	r.include(top, place{})
	taken := Taken{Ports: map[int]bool{}}
	for _, server := range r.servers {
		taken.Names = append(taken.Names, server.names...)
		for _, listen := range server.listens {
			if port, err := strconv.Atoi(listen[0][strings.LastIndexByte(listen[0], ':')+1:]); err == nil {
				taken.Ports[port] = true
			}
		}
	}
	for _, root := range r.roots {
		if fixed, _, varies := strings.Cut(root.Text, "$"); varies {
			root.Text = fixed[:strings.LastIndexByte(fixed, '/')+1]
		}
		if filepath.IsAbs(root.Text) {
			taken.Folders = append(taken.Folders, Claim{filepath.Clean(root.Text), root.File})
		}
	}
	return taken, r.fault
}

func readPlain(name string, most int64) ([]byte, error) {
	file, stat, err := disk.OpenRegular(name, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if stat.Size > most {
		return nil, fmt.Errorf("%s takes the whole over the limit of %d MiB", name, maxBytes>>20)
	}
	return io.ReadAll(io.LimitReader(file, most))
}

// Names reports whether a server_name is a domain itself, which must be in lower case.
func (c Claim) Names(domain string) bool {
	name := c.Text
	if strings.EqualFold(name, "$hostname") {
		name, _ = os.Hostname()
	}
	return strings.EqualFold(strings.Trim(name, "."), domain)
}

// Covering returns a test of whether a server_name is a wildcard or a pattern that matches a domain.
func (c Claim) Covering() func(domain string) bool {
	if pattern, isPattern := strings.CutPrefix(c.Text, "~"); isPattern {
		return matcher(pattern)
	}
	name := strings.ToLower(strings.TrimSuffix(c.Text, "."))
	return func(domain string) bool {
		start, endIsFree := strings.CutSuffix(name, ".*")
		end := strings.TrimPrefix(name, "*")
		return endIsFree && strings.HasPrefix(domain, start+".") || strings.HasPrefix(end, ".") && strings.HasSuffix(domain, end)
	}
}

// lookaround is what nginx's patterns often have and Go's lack. Without it a pattern only matches more.
var lookaround = regexp.MustCompile(`\(\?<?[=!]([^()]|\([^()]*\))*\)`)

func matcher(pattern string) func(string) bool {
	compiled, err := regexp.Compile("(?i)" + lookaround.ReplaceAllString(pattern, ""))
	// One that matches any name at all is a default server, which takes nothing. One that cannot be understood may take anything.
	isDefault := err == nil && compiled.MatchString("nobody.invalid")
	return func(domain string) bool { return err != nil || !isDefault && compiled.MatchString(domain) }
}
