package redact

import "strings"

// A shape is a kind of key that its prefix gives away.
type shape struct {
	prefix string
	body   *alphabet
	least  int // bytes after the prefix
}

var (
	keyIdentifier = newAlphabet(upperBytes + digitBytes)
	crypt         = newAlphabet(plainBytes + "./$+=,")
	salted        = newAlphabet(plainBytes + "./$+=:")
)

var shapes = []shape{
	{"sk-", base64URL, 16},     // OpenAI, Anthropic, OpenRouter, DeepSeek
	{"gsk_", alphanumeric, 20}, // Groq
	{"xai-", base64URL, 20},
	{"pplx-", alphanumeric, 20}, // Perplexity
	{"hf_", alphanumeric, 20},   // Hugging Face
	{"r8_", alphanumeric, 30},   // Replicate
	{"ghp_", alphanumeric, 16},  // GitHub
	{"gho_", alphanumeric, 16},
	{"ghu_", alphanumeric, 16},
	{"ghs_", dotted, 16},
	{"ghr_", alphanumeric, 16},
	{"github_pat_", base64URL, 20},
	{"glpat-", dotted, 16}, // GitLab
	{"glptt-", dotted, 16},
	{"gldt-", dotted, 16},
	{"glrt-", dotted, 16},
	{"glcbt-", dotted, 16},
	{"gloas-", dotted, 16},
	{"glsa_", base64URL, 20}, // Grafana
	{"glc_", base64, 30},
	{"AKIA", keyIdentifier, 16}, // AWS
	{"ASIA", keyIdentifier, 16},
	{"AIza", base64URL, 30}, // Google
	{"GOCSPX-", base64URL, 20},
	{"ya29.", dotted, 20},
	{"xoxa-", base64URL, 10}, // Slack
	{"xoxb-", base64URL, 10},
	{"xoxc-", base64URL, 10},
	{"xoxe-", base64URL, 10},
	{"xoxp-", base64URL, 10},
	{"xoxr-", base64URL, 10},
	{"xoxs-", base64URL, 10},
	{"xapp-", base64URL, 20},
	{"sk_live_", alphanumeric, 10}, // Stripe
	{"sk_test_", alphanumeric, 10},
	{"rk_live_", alphanumeric, 10},
	{"rk_test_", alphanumeric, 10},
	{"whsec_", base64, 20},
	{"shpat_", alphanumeric, 30}, // Shopify
	{"shpss_", alphanumeric, 30},
	{"npm_", alphanumeric, 30},
	{"pypi-", base64URL, 40},
	{"dckr_pat_", base64URL, 20},  // Docker Hub
	{"SG.", dotted, 40},           // SendGrid
	{"xkeysib-", base64URL, 40},   // Brevo
	{"dop_v1_", alphanumeric, 30}, // DigitalOcean
	{"doo_v1_", alphanumeric, 30},
	{"dor_v1_", alphanumeric, 30},
	{"tskey-", base64URL, 20},  // Tailscale
	{"sntrys_", anyBase64, 30}, // Sentry
	{"hvs.", base64URL, 20},    // Vault
	{"hvb.", base64URL, 20},
	{"hvr.", base64URL, 20},
	{"AGE-SECRET-KEY-", base64URL, 40},
	{"LS0tLS1CRUdJTiBQUklWQVRF", base64, 20}, // a private key's PEM, itself in base64: plain, RSA, EC, OpenSSH
	{"LS0tLS1CRUdJTiBSU0EgUFJJ", base64, 20},
	{"LS0tLS1CRUdJTiBFQyBQUklW", base64, 20},
	{"LS0tLS1CRUdJTiBPUEVOU1NI", base64, 20},
	{"$1$", crypt, 22}, // hashes of passwords
	{"$2a$", crypt, 30},
	{"$2b$", crypt, 30},
	{"$2y$", crypt, 30},
	{"$5$", crypt, 30},
	{"$6$", crypt, 30},
	{"$7$", crypt, 30},
	{"$y$", crypt, 30},
	{"$gy$", crypt, 30},
	{"$P$", crypt, 30},
	{"$apr1$", crypt, 22},
	{"$argon2", crypt, 30},
	{"$scrypt$", crypt, 30},
	{"pbkdf2_sha256$", crypt, 30},
	{"SCRAM-SHA-256$", salted, 30},
	{"{SHA}", base64, 20},
	{"{SSHA}", base64, 20},
}

// sample is how much of a long value is enough to judge it by.
const sample = 128

func (s shape) find(line string, anchor span) (span, block) {
	// A short prefix is also the end of many words (task-, disk-), and turns up inside base64.
	distinct := len(s.prefix) > 3 && !base64.all(s.prefix) && !strings.HasPrefix(s.prefix, "sk")
	if line[anchor.start:anchor.end] != s.prefix || !distinct && !startsWord(line, anchor.start) {
		return nothing()
	}
	body := s.body.run(line, anchor.end, sample)
	if len(body) < s.least {
		return nothing()
	}
	if wordy := alphanumeric.longest(body) < min(s.least, 16); wordy && !looksRandom(body) && digits.count(body) < 10 {
		return nothing()
	}
	return only(anchor.start, trimEnd(line, s.body.skip(line, anchor.end), ","))
}

// trimEnd steps back over one byte of punctuation.
func trimEnd(line string, end int, punctuation string) int {
	if isAny(line[end-1], punctuation) {
		return end - 1
	}
	return end
}

// findBotToken finds a Telegram bot's number, a colon and its key, which begins with AA.
func findBotToken(line string, anchor span) (span, block) {
	start, key := digits.back(line, anchor.start, 20), anchor.end-len("AA")
	if anchor.start-start < 5 || len(base64URL.run(line, key, sample)) < 30 {
		return nothing()
	}
	return only(start, base64URL.skip(line, key))
}

// findBotAddress finds a bot's token in an address of the Bot API, whatever its key begins with.
func findBotAddress(line string, anchor span) (span, block) {
	colon := anchor.end + len(digits.run(line, anchor.end, 20))
	key := colon + leading(line[colon:], ":", "%3a")
	if colon == anchor.end || key == colon {
		return nothing()
	}
	return only(anchor.end, base64URL.skip(line, key))
}

// findWebToken finds a JWT: JSON in base64, followed by more parts after a dot.
func findWebToken(line string, anchor span) (span, block) {
	if line[anchor.start:anchor.end] != "eyJ" || !startsWord(line, anchor.start) {
		return nothing()
	}
	const longestHeader = 4 * sample
	header := base64URL.run(line, anchor.start, longestHeader)
	dot := anchor.start + len(header)
	if len(header) < longestHeader && (len(header) < 10 || byteAt(line, dot) != '.' || len(dotted.run(line, dot, sample)) < 10) {
		return nothing()
	}
	return only(anchor.start, trimEnd(line, dotted.skip(line, dot), "."))
}
