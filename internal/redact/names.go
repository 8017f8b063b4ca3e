package redact

import "strings"

// A weight is how strongly a name says that its value is secret.
type weight uint8

const (
	ordinary weight = iota
	weak            // only a value that looks like a key
	strong          // any value
)

// A word makes a name a secret's name.
type word struct {
	text   string
	weight weight
	// strongAfter and ordinaryAfter are the words that change the weight by coming just before.
	strongAfter, ordinaryAfter vocabulary
	// A short word is also part of harmless ones (bypass, monkey). It counts where it starts a word,
	// or follows one of strongAfter, and is weak unless it ends the name.
	short bool
	// A password is chosen by a person, so even a plain word or a quoted phrase after it is suspect.
	password bool
	// A shouted word is strong at the end of a name in capitals, as in STRIPE_KEY.
	shouted bool
	// A parameter is strong in a URL's query.
	parameter bool
}

var (
	notPasswords = newVocabulary(`no ask use using has is empty prohibit without require requires change reset forgot show ch g`)
	owners       = newVocabulary(`require db my pg sql mysql ssh smtp mail ftp user admin root store key bind redis control`)
)

var words = []word{
	{text: "password", weight: strong, password: true, ordinaryAfter: notPasswords},
	{text: "passwd", weight: strong, password: true, ordinaryAfter: notPasswords},
	{text: "passphrase", weight: strong, password: true, ordinaryAfter: notPasswords},
	{text: "passcode", weight: strong, password: true},
	{text: "pass", weight: strong, short: true, strongAfter: owners,
		ordinaryAfter: newVocabulary(`fastcgi uwsgi scgi grpc memcached first second ask no`)},
	{text: "pwd", weight: strong, short: true, strongAfter: owners},
	{text: "_pw", weight: strong},
	{text: "rootpw", weight: strong, password: true},
	{text: "bindpw", weight: strong, password: true},
	{text: "psk", weight: strong, short: true},
	{text: "secret", weight: strong, ordinaryAfter: newVocabulary(`no is has existing`)},
	{text: "token", weight: strong, ordinaryAfter: newVocabulary(`no is has max per page next unexpected account cancellation`)},
	{text: "credential", weight: strong, ordinaryAfter: newVocabulary(`no load import allow with`)},
	{text: "key", weight: weak, short: true, shouted: true, parameter: true,
		strongAfter: newVocabulary(`api secret private priv access master encryption crypt signing license licence
			app application auth preshared shared account session hmac jwt admin service deploy stream subscription pass`),
		ordinaryAfter: newVocabulary(`public pub publishable host primary foreign unique sort partition range hash cache
			routing idempotency object gpg site recv rsa ecdsa ed25519 authorized`)},
	{text: "auth", weight: weak, short: true, shouted: true, parameter: true},
	{text: "masterauth", weight: strong, password: true},
	{text: "authorization", weight: strong},
	{text: "cookie", weight: weak, shouted: true},
	{text: "salt", weight: weak, short: true, shouted: true},
	{text: "sessionid", weight: weak, parameter: true},
	{text: "sessid", weight: weak, parameter: true},
	{text: "signature", weight: ordinary, parameter: true},
	{text: "pw=", weight: ordinary, short: true, parameter: true},
	{text: "sig=", weight: ordinary, short: true, parameter: true},
}

var (
	// describing words make a name one that tells about a secret, as in password_file.
	describing = newVocabulary(`file files path dir directory folder url uri endpoint host port name names id ids type
		kind format method mode algorithm alg encryption encoder provider source store backend ref env var command cmd stdin
		length len size bits count limit min max ttl age days seconds timeout lifetime expiry expires expire expired
		expiration interval rotation time at date changed updated last used usage enabled disabled required policy
		authentication reset prompt field header prefix label version fingerprint error status helper check query
		attempts issuer maps audience scope domain secure`)
	// renaming words leave the name that of a secret, even after a short word or a hyphen.
	renaming = newVocabulary(`base data value hash string plain confirm confirmation`)
)

const longestName = 64

// A name is the whole of an identifier in which a word was found.
type name struct {
	span
	weight weight
	// word is the one that was found, and compound whether the name has more to it.
	word     string
	compound bool
	password bool
}

func (w word) find(line string, anchor span) (span, block) {
	// An anchor may take in the byte after its word, to be met less often.
	anchor.end = trimEnd(line, anchor.end, "=")
	n := w.name(line, anchor)
	if n.weight == ordinary {
		return nothing()
	}
	if secret, below := n.findValue(line); secret.start < secret.end || below.kind != noBlock {
		return secret, below
	}
	return n.findNearby(line), block{}
}

// name finds and weighs the name around an occurrence of the word.
func (w word) name(line string, at span) name {
	plural := folded[byteAt(line, at.end)] == 's' && !continues(line, at.end+1)
	if plural {
		at.end++
	} else if continues(line, at.end) {
		return name{}
	}
	suffix := dotted.run(line, at.end, longestName)
	n := name{span: span{dotted.back(line, at.start, longestName), at.end + len(suffix)}, word: w.text, password: w.password}
	n.compound = strings.TrimLeft(line[n.start:n.end], "-") != line[at.start:at.end]
	before, last := lastWord(line[n.start:at.start]), lastWord(suffix)
	if w.ordinaryAfter.has(before) || describing.has(last) {
		return name{}
	}
	switch {
	case w.strongAfter.has(before):
		n.weight = strong
	case w.short && continues(line, at.start) && !startsWord(line, at.start):
		return name{}
	case w.parameter && suffix == "" && isAny(byteAt(line, n.start-1), "?&;") && byteAt(line, n.end) == '=':
		n.weight = strong
	case w.shouted && n.compound && capitals.all(line[n.start:n.end]):
		n.weight = strong
	default:
		n.weight = w.weight
	}
	// Names of units, hosts and files have dots and hyphens: password-sync.service, token.go.
	unsure := last != "" && !digits.all(last) && !renaming.has(last) &&
		(w.short && !w.strongAfter.has(before) || strings.ContainsAny(suffix, ".-"))
	if unsure || plural && w.text != "credential" && !w.strongAfter.has(before) {
		n.weight = min(n.weight, weak)
	}
	return n
}

// continues reports whether the letter at at belongs to the same word as the one before it.
func continues(text string, at int) bool {
	return letters.has(text, at-1) && (lowers.has(text, at) || uppers.has(text, at) && uppers.has(text, at-1) && !lowers.has(text, at+1))
}

// lastWord returns the last word of a name in snake, kebab or camel case.
func lastWord(text string) string {
	text = strings.TrimRight(text, "-_.")
	start := max(0, len(text)-1)
	for continues(text, start) || digits.has(text, start) && alphanumeric.has(text, start-1) {
		start--
	}
	return text[start:]
}

var (
	// linking words may stand between a name and a value in hexadecimal. After others, that is an id.
	linking = newVocabulary(`is was to as now set value of`)
	// identifying words say that the encoded value after them is no secret.
	identifying = newVocabulary(`id fingerprint hash digest checksum commit container image request sha sha1 sha256
		sha512 md5 ssh-rsa ssh-dss ssh-ed25519 ecdsa-sha2-nistp256 ecdsa-sha2-nistp384 ecdsa-sha2-nistp521 public`)
	betweenWords = newAlphabet(" \t:=\"'`\\(<[")
)

// findNearby finds a long encoded value within a few words after the name.
func (n name) findNearby(line string) span {
	const wordsBetween = 4
	at, linked := n.end, true
	for range wordsBetween + 1 {
		gap := betweenWords.run(line, at, longestName)
		at += len(gap)
		if gap == "" || strings.HasSuffix(gap, `\`) {
			break
		}
		next := unpadded.run(line, at, sample)
		if indexDashes(next) < len(next) || identifying.has(next) || strings.HasSuffix(next, "_id") {
			break
		}
		// OpenPGP names a key by 40 hexadecimal digits in capitals.
		fingerprint := n.word == "key" && len(next) == 40 && capitals.all(next)
		if looksEncoded(next) && (!hexadecimal.all(next) || linked && !fingerprint) {
			return span{at, anyBase64.skip(line, at)}
		}
		at, linked = at+len(next), linked && linking.has(next)
	}
	return span{}
}
