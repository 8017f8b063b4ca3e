// Package address keeps a model from using an address that it has only read, since whoever can write
// a line of a log could have put it there.
//
// It is the second guard, not the last: a model can be told to build an address from parts. What a
// tool can reach at all is for the Warden to bound.
package address

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// An Address has one spelling, however it was written.
type Address struct {
	// Host is a name or an IP address. The web's own ports, and a path's last slash and query, are left out.
	Host, Port, Path string
	certainty        certainty
}

func (a Address) String() string {
	if a.Port == "" {
		return a.Host + a.Path
	} else if strings.Contains(a.Host, ":") {
		a.Host = "[" + a.Host + "]"
	}
	return a.Host + ":" + a.Port + a.Path
}

// certainty is how surely a word is meant as an address.
type certainty int

const (
	incidental certainty = iota // part of a path, or no name on the internet ends so
	possible                    // "backup.sh": Saint Helena's, or a script
	certain
)

var (
	hostKey = regexp.MustCompile(`(?i)url|uri|host|domain|address|server|endpoint|site|^ip$`)
	nameKey = regexp.MustCompile(`(?i)^(unit|service|container)s?$`)
)

// InArguments returns what could be an address in a tool's arguments, at any depth, keys too. Those under
// unitKeys are known to name a unit or a container, which is often called after its site.
func InArguments(arguments json.RawMessage, unitKeys ...string) []Address {
	var value any
	if json.Unmarshal(arguments, &value) != nil {
		value = string(arguments)
	}
	return inValue("", value, unitKeys)
}

func inValue(key string, value any, unitKeys []string) (found []Address) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			found = append(append(found, inValue("", key, nil)...), inValue(key, inner, unitKeys)...)
		}
	case []any:
		for _, inner := range value {
			found = append(found, inValue(key, inner, unitKeys)...)
		}
	case string:
		text := strings.TrimSpace(plain(value))
		found = find(text)
		parameter, _, _ := strings.Cut(text, "=") // of a chore
		isName := nameKey.MatchString(key) || slices.Contains(unitKeys, key) || key == "values" && nameKey.MatchString(parameter)
		switch {
		case isName && !strings.ContainsAny(text, ":/ "):
			return slices.DeleteFunc(found, func(a Address) bool { return !a.isIP() })
		case hostKey.MatchString(key) && !strings.HasPrefix(text, "/") && !strings.Contains(text, " ") && !strings.Contains(text, "://"):
			found = append(found, find("http://"+text)...)
		}
	}
	return slices.DeleteFunc(found, func(a Address) bool { return a.certainty == incidental })
}

// Borrowed returns the first of the used addresses that is in what was read, and is not the owner's.
// owners is asked only if the answer depends on it.
func Borrowed(used []Address, read string, owners func() string) (Address, bool) {
	seen := find(plain(read))
	used = slices.DeleteFunc(slices.Clone(used), func(a Address) bool { return !a.isAmong(seen) })
	if len(used) == 0 {
		return Address{}, false
	}
	theirs := find(plain(owners()))
	for _, a := range used {
		on := func(others []Address, part func(Address) string) bool {
			return slices.ContainsFunc(others, func(other Address) bool { return other.Host == a.Host && part(other) == part(a) })
		}
		onlyRead := func(part func(Address) string) bool { return part(a) != "" && on(seen, part) && !on(theirs, part) }
		// The owner's host does not make a stranger's choice of port or page theirs.
		if !on(theirs, func(a Address) string { return a.Host }) ||
			onlyRead(func(a Address) string { return a.Port }) || onlyRead(func(a Address) string { return a.Path }) {
			return a, true
		}
	}
	return Address{}, false
}

// isAmong takes all names under one domain for one, since a name of the model's choice in front
// of a stranger's domain would carry its words there.
func (a Address) isAmong(seen []Address) bool {
	labels := func(name string) string { return "." + strings.ReplaceAll(name, "-", ".") + "." }
	same := func(host string) bool { return host == a.Host }
	if domain, err := publicsuffix.EffectiveTLDPlusOne(a.Host); err == nil && !a.isIP() {
		domain = labels(domain)
		same = func(host string) bool { return strings.Contains(labels(host), domain) }
	}
	return slices.ContainsFunc(seen, func(other Address) bool { return max(a.certainty, other.certainty) == certain && same(other.Host) })
}
