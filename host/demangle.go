package host

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxMangledBytes = 2000
	// maxSteps also ends a name that refers to itself.
	maxSteps = 200
)

var (
	rustHash    = regexp.MustCompile(`::h[0-9a-f]{16}$`)
	rustEscapes = strings.NewReplacer("_$LT$", "<", "$LT$", "<", "$GT$", ">", "$RF$", "&", "$BP$", "*", "$LP$", "(", "$RP$", ")",
		"$C$", ",", "$u20$", " ", "$u5b$", "[", "$u5d$", "]", "_$u7b$$u7b$closure$u7d$$u7d$", "{closure}", "..", "::")
)

// demangle returns the path of a Rust function, such as "skill::Report::print", from either of
// the compiler's two spellings. Any other name, and one that it cannot read, is returned as it is.
func demangle(name string) string {
	var path string
	s := symbol{text: name}
	switch {
	case len(name) > maxMangledBytes:
	case s.take("_ZN"):
		var parts []string
		for !s.broken && !s.take("E") {
			parts = append(parts, s.word(false))
		}
		path = rustEscapes.Replace(rustHash.ReplaceAllString(strings.Join(parts, "::"), ""))
	case s.take("_R"):
		// The type arguments of the function itself follow its path, and need not be read.
		s.take("I")
		path = s.path()
	}
	if s.broken {
		return name
	}
	return cmp.Or(path, name)
}

// A symbol is a mangled name that is being read.
type symbol struct {
	text         string
	place, steps int
	broken       bool
}

// path reads a path or a type in the "v0" spelling, and leaves out traits and type arguments.
func (s *symbol) path() (path string) {
	s.steps++
	if s.steps > maxSteps {
		s.broken = true
	}
	switch tag := s.next(); tag {
	case 'C': // a crate
		s.skipNumber("s")
		return s.word(true)
	case 'N': // a name inside another path
		isClosure := s.next() == 'C'
		path = s.path()
		s.skipNumber("s")
		if word := s.word(true); !isClosure {
			return path + "::" + word
		}
		return path + "::{closure}"
	case 'M', 'X': // where an impl is, its type, and for X its trait
		s.skipNumber("s")
		where := s.path()
		path = cmp.Or(s.path(), where)
		if tag == 'X' {
			s.path()
		}
	case 'Y': // a type and a trait
		path = cmp.Or(s.path(), s.path())
	case 'I', 'T': // a path and its arguments, or a tuple
		if tag == 'I' {
			path = s.path()
		}
		for !s.broken && !s.take("E") {
			s.path()
		}
	case 'R', 'Q', 'P', 'O', 'S': // a reference, pointer or slice
		s.skipNumber("L")
		s.path()
	case 'B': // an earlier part, by its place after "_R"
		earlier := s.number() + len("_R")
		after := s.place
		s.place = earlier
		path, s.place = s.path(), after
	default: // a lower-case letter is a basic type
		s.broken = s.broken || tag < 'a' || tag > 'z'
	}
	return path
}

func (s *symbol) next() byte {
	if s.broken = s.broken || s.place >= len(s.text); s.broken {
		return 0
	}
	s.place++
	return s.text[s.place-1]
}

func (s *symbol) rest() string { return s.text[min(s.place, len(s.text)):] }

func (s *symbol) take(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.place += len(prefix)
	}
	return found
}

// word reads a length, perhaps a separator, and so many bytes.
func (s *symbol) word(separated bool) string {
	if s.take("0") {
		return ""
	}
	digits := len(s.rest()) - len(strings.TrimLeft(s.rest(), "0123456789"))
	length, err := strconv.Atoi(s.rest()[:digits])
	s.place += digits
	if separated {
		s.take("_")
	}
	if s.broken = s.broken || err != nil || length > len(s.rest()); s.broken {
		return ""
	}
	s.place += length
	return s.text[s.place-length : s.place]
}

// number reads digits in base 62 up to an underscore. Any that is too large for a place stays so.
func (s *symbol) number() (number int) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if s.take("_") {
		return 0
	}
	for !s.broken && !s.take("_") {
		number = min(number*len(digits)+max(0, strings.IndexByte(digits, s.next())), maxMangledBytes)
	}
	return number + 1
}

func (s *symbol) skipNumber(tag string) {
	if s.take(tag) {
		s.number()
	}
}
