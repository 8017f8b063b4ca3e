package address

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"
)

var (
	escape   = regexp.MustCompile(`%[0-9a-f]{2}|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}`)
	defanged = strings.NewReplacer("[.]", ".", "(.)", ".", "[dot]", ".", "(dot)", ".", "。", ".", "[:]", ":", `\.`, ".", `\/`, "/", `\n`, " ", `\t`, " ")
)

// plain undoes the spellings that a model, or a program after it, would read through.
func plain(text string) string {
	for range 3 {
		text = escape.ReplaceAllStringFunc(strings.ToLower(text), func(escaped string) string {
			code, _ := strconv.ParseUint(strings.TrimLeft(escaped, `%\xu`), 16, 16)
			if escaped[1] == 'u' {
				return string(rune(code))
			}
			return string([]byte{byte(code)})
		})
	}
	return defanged.Replace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text)))
}

var (
	// A word is whatever could be a host, with its lead and port. Its path is left, since that may hold another.
	word = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(:[/\\]+(?:[^\s/\\]*@)?|(?:^|\s)//)?(\[[0-9a-f:.]+(?:%\w+)?\]|[\pL\pN][\pL\pN\pM.-]*)(?::(\d{1,5})\b)?`)
	})
	bareIPv6 = regexp.MustCompile(`\w*:\w*:[\w:.]*`)
	fourPart = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)
)

// maxPath keeps the work linear. Longer paths that begin alike are taken for one.
const maxPath = 200

// find returns all that could be an address in plain text.
func find(text string) (found []Address) {
	for _, at := range word().FindAllStringSubmatchIndex(text, -1) {
		a := Address{Host: strings.TrimRight(text[at[4]:at[5]], ".-")}
		if at[6] >= 0 {
			a.Port = strings.TrimLeft(text[at[6]:at[7]], "0")
		}
		a.Path = pathAt(text[at[1]:min(len(text), at[1]+maxPath)])
		lead := ""
		if at[2] >= 0 {
			lead = text[at[2]:at[3]]
		}
		// One slash after a colon begins a path, as in "data:/srv", and so do three, as in "file:///srv".
		inURL := strings.Count(lead, "/")+strings.Count(lead, `\`) == 2 || lead != "" && isWebScheme(text[:at[2]])
		inPath := !inURL && endsInPath(text[max(0, at[4]-maxPath):at[4]])
		inIPv6 := !inURL && !strings.Contains(a.Host, ".") && (strings.HasSuffix(text[:at[4]], ":") || strings.HasPrefix(text[at[1]:], ":"))
		found = append(found, a.judged(inURL, inPath || inIPv6)...)
	}
	return append(found, findIPv6(text)...)
}

// endsInPath reports whether what follows text is a file's name, or the rest of one, as after "/var/www/my_".
func endsInPath(text string) bool {
	folder := strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-+@", r)
	})
	ends := func(suffix string) bool { return strings.HasSuffix(folder, suffix) }
	isRestOfHost := folder != text && (ends("//") || ends(":/"))
	return ends("/") && !isRestOfHost && !ends("/dev/tcp/") && !ends("/dev/udp/")
}

func findIPv6(text string) (found []Address) {
	for _, whole := range bareIPv6.FindAllString(text, -1) {
		// It may have a port after it, or follow a label's colon.
		whole = strings.TrimRight(whole, ".")
		_, unlabelled, _ := strings.Cut(whole, ":")
		for _, spelling := range []string{whole, whole[:strings.LastIndexByte(whole, ':')], unlabelled} {
			if ip, err := netip.ParseAddr(spelling); err == nil && !ip.IsUnspecified() {
				found = append(found, Address{Host: ip.Unmap().String(), certainty: certain})
				break
			}
		}
	}
	return found
}

func isWebScheme(before string) bool {
	return strings.HasSuffix(before, "http") || strings.HasSuffix(before, "https")
}

func pathAt(text string) string {
	if !strings.HasPrefix(text, "/") {
		return ""
	}
	if end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("?#\"'<>`\\", r) }); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, "/.,;:!)]")
}

var (
	// privateEndings are those of names that no public registry has.
	privateEndings = strings.Fields("example test invalid localhost local localdomain internal lan home corp onion")
	// configuration is what a file is called whose ending is one of those.
	configuration = regexp.MustCompile(`^(jail|rc|env|.*\.(conf|cfg|ini|env|json|ya?ml|toml|php))\.(local|example|test)$`)
	// fileEndings are those of domains, and far more often of files and units.
	fileEndings = strings.Fields("sh py pl pm rs md so cc ac am in mk ml tf ps zip mov java pub new save data target network link")
)

// judged gives a word its one spelling and its certainty, and leaves it out if it cannot be an address.
func (a Address) judged(inURL, isPart bool) (found []Address) {
	if a.Port == "80" || a.Port == "443" {
		a.Port = ""
	}
	dot := strings.LastIndexByte(a.Host, '.')
	ending := a.Host[dot+1:]
	if ip, ok := parseIP(a.Host, inURL); ok {
		a.Host, a.certainty = ip.String(), certain
	} else if inURL || a.Host == "localhost" {
		a.certainty = certain
	} else if dot < 0 {
		if len(a.Port) < 3 || unicode.IsDigit(rune(a.Host[0])) { // "redis:7" is an image, and "db:5432" a server
			return nil
		}
		a.certainty = certain
	} else if _, public := publicsuffix.PublicSuffix("x." + asASCII(ending)); public || slices.Contains(privateEndings, ending) {
		// What looks like a port is most often a line's number, as in "app.py:42".
		a.certainty = certain
		if (slices.Contains(fileEndings, ending) || configuration.MatchString(a.Host)) && a.Path == "" {
			a.certainty = possible
		}
	} else if fourPart.FindString(a.Host) != a.Host {
		for _, inner := range fourPart.FindAllString(a.Host, -1) { // "from-203.0.113.9"
			found = append(found, Address{Host: inner}.judged(false, isPart)...)
		}
	}
	a.Host = asASCII(a.Host)
	if isPart {
		a.certainty = incidental
	}
	return append(found, a)
}

func asASCII(name string) string {
	if len(name) < 256 { // no name is longer, and encoding one takes long
		if ascii, err := idna.ToASCII(name); err == nil {
			return ascii
		}
	}
	return name
}

// parseIP reads all that inet_aton does. Outside a URL, "127.1" is a version and "80" a number.
func parseIP(host string, inURL bool) (netip.Addr, bool) {
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.WithZone("").Unmap(), true
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 || !inURL && len(parts) != 4 && !strings.HasPrefix(host, "0x") {
		return netip.Addr{}, false
	}
	var number uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		value, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		number = number<<bits | value
	}
	return netip.AddrFrom4([4]byte{byte(number >> 24), byte(number >> 16), byte(number >> 8), byte(number)}), true
}

func (a Address) isIP() bool {
	_, err := netip.ParseAddr(a.Host)
	return err == nil
}
