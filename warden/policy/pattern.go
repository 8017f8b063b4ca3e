package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// places is a set of path patterns. Each covers a path and all below it. One that begins with a
// slash is matched from the root, any other at any depth. Within a name, see [match].
type places struct {
	patterns []string
	// Most names begin no pattern, and their first byte is enough to tell.
	byFirstByte [256][]string
}

func newPlaces(patterns ...string) *places {
	set := &places{patterns: patterns}
	for _, pattern := range patterns {
		first := strings.TrimPrefix(pattern, "/")[0]
		set.byFirstByte[first] = append(set.byFirstByte[first], pattern)
	}
	return set
}

// cover reports whether a clean path is at or below one of the places.
func (set *places) cover(path string) bool {
	for rest, atRoot := strings.CutPrefix(path, "/"); rest != ""; atRoot = false {
		for _, pattern := range set.byFirstByte[rest[0]] {
			if pattern, anchored := strings.CutPrefix(pattern, "/"); (atRoot || !anchored) && leads(pattern, rest, match) {
				return true
			}
		}
		_, rest = cutName(rest)
	}
	return false
}

// lieIn reports whether one of the places that begin at the root is at or below a clean path.
func (set *places) lieIn(path string) bool {
	return slices.ContainsFunc(set.patterns, func(pattern string) bool {
		return pattern[0] == '/' && leads(path[1:], pattern[1:], func(name, want string) bool { return match(want, name) })
	})
}

// reached is cover for a path that may hold the shell's wildcards. A lone name such as sshd_config
// must still be spelled out, or s* would reach it in every folder.
func (set *places) reached(path string) bool {
	if covered := set.cover(path); covered || !strings.ContainsAny(path, wildcards) {
		return covered
	}
	for rest, atRoot := strings.CutPrefix(path, "/"); rest != ""; atRoot = false {
		for _, pattern := range set.patterns {
			telling := pattern[0] == '.' || strings.Contains(pattern, "/")
			if pattern, anchored := strings.CutPrefix(pattern, "/"); telling && (atRoot || !anchored) && leads(pattern, rest, matchWildcard) {
				return true
			}
		}
		_, rest = cutName(rest)
	}
	return false
}

// matchWildcard is match for a name that may be a wildcard aimed at the pattern, as sha* is at
// shadow. One that spells out no letter, such as * or [a-z]*, is aimed at nothing.
func matchWildcard(pattern, name string) bool {
	if match(pattern, name) {
		return true
	}
	if !strings.ContainsAny(name, wildcards) || strings.HasPrefix(pattern, ".") && name[0] != '.' {
		return false
	}
	matched, _ := path.Match(strings.ReplaceAll(name, "[!", "[^"), strings.ReplaceAll(pattern, "*", ""))
	return matched && strings.ContainsFunc(brackets.ReplaceAllString(name, ""), unicode.IsLetter)
}

var brackets = regexp.MustCompile(`\[[^]]*\]`)

// leads reports whether the names of pattern match the first names of path.
func leads(pattern, path string, match func(pattern, name string) bool) bool {
	for pattern != "" {
		var want, name string
		want, pattern = cutName(pattern)
		name, path = cutName(path)
		if name == "" || !match(want, name) {
			return false
		}
	}
	return true
}

func cutName(path string) (name, rest string) {
	if slash := strings.IndexByte(path, '/'); slash >= 0 {
		return path[:slash], path[slash+1:]
	}
	return path, ""
}

// match reports whether name fits pattern, in which * is any run of bytes, # is one digit, and a
// small letter also stands for its capital.
func match(pattern, name string) bool {
	at, star, retry := 0, -1, 0
	for n := 0; n < len(name); {
		switch {
		case at < len(pattern) && pattern[at] == '*':
			at++
			if at == len(pattern) {
				return true
			}
			star, retry = at, n
		case at < len(pattern) && fits(pattern[at], name[n]):
			at++
			n++
		case star < 0:
			return false
		default:
			for retry++; retry < len(name) && !fits(pattern[star], name[retry]); {
				retry++
			}
			at, n = star, retry
		}
	}
	return at == len(pattern) || pattern[at:] == "*"
}

func fits(want, got byte) bool {
	if want == '#' {
		return '0' <= got && got <= '9'
	}
	return want == got || 'A' <= got && got <= 'Z' && want == got+'a'-'A'
}

func matchAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if match(pattern, name) {
			return true
		}
	}
	return false
}
