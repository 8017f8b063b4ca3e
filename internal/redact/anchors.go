package redact

// A rule is asked wherever its anchor occurs in a line, in any letter case.
//
// For the time to stay linear, a rule that finds nothing must have read a bounded stretch. One that
// finds a secret may read all of it, since the search goes on from its end.
type rule struct {
	anchor string // three bytes or more
	// find is given the place of the anchor. If the secret goes on below, it returns the block too.
	find func(line string, anchor span) (span, block)
}

func allRules() []rule {
	rules := []rule{
		{"://", findURLPassword},
		{"%3a%2f%2f", findURLPassword},
		{`:\/\/`, findURLPassword},
		{"@tcp(", findDatabasePassword},
		{"@unix(", findDatabasePassword},
		{":aa", findBotToken},
		{"%3aaa", findBotToken},
		{"/bot", findBotAddress},
		{"eyj", findWebToken},
		{"bearer", findBearer},
		{"identified ", findIdentified},
	}
	for _, s := range shapes {
		rules = append(rules, rule{s.prefix, s.find})
	}
	for _, address := range webhooks {
		rules = append(rules, rule{address, findWebhook})
	}
	for _, w := range words {
		rules = append(rules, rule{w.text, w.find})
	}
	for _, p := range programs {
		rules = append(rules, rule{p.name, p.find})
	}
	return rules
}

const filterBits = 15

// filter leads from the hash of three bytes to the rules whose anchors may begin with them, as an
// index of buckets. Nearly everywhere in ordinary text it holds zero, which is no rule.
var (
	filter  [1 << filterBits]uint8
	buckets = [][]rule{nil}
)

func init() {
	for _, r := range allRules() {
		slot := &filter[hash(threeBytes(r.anchor))]
		if *slot == 0 {
			*slot = uint8(len(buckets))
			buckets = append(buckets, nil)
		}
		buckets[*slot] = append(buckets[*slot], r)
	}
}

func threeBytes(text string) uint32 {
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | lowerCase&0xffffff
}

const lowerCase = 0x2020202020202020

// hash depends on the low three bytes alone, because the factor ends in a zero byte.
func hash(bytes uint32) uint32 { return bytes * 0x9e377900 >> (32 - filterBits) }

// nextCandidate returns the first place from at on where an anchor may begin, or the line's length.
// Most of the time is spent here, so it tests six places with one load and one branch.
func nextCandidate(line string, at int) int {
	for ; at+8 <= len(line); at += 6 {
		b := line[at : at+8]
		eight := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56 | lowerCase
		if filter[hash(uint32(eight))]|filter[hash(uint32(eight>>8))]|filter[hash(uint32(eight>>16))]|
			filter[hash(uint32(eight>>24))]|filter[hash(uint32(eight>>32))]|filter[hash(uint32(eight>>40))] != 0 {
			break
		}
	}
	for ; at+3 <= len(line); at++ {
		if filter[hash(threeBytes(line[at:]))] != 0 {
			return at
		}
	}
	return len(line)
}

// findAnchored adds what the rules find, and sets opened if one of them opens a block.
func findAnchored(found []span, line string, opened *block) []span {
	var furthest span
	for at := nextCandidate(line, 0); at < len(line); at = nextCandidate(line, at) {
		if furthest.start <= at && at < furthest.end {
			at = furthest.end
			continue
		}
		for _, r := range buckets[filter[hash(threeBytes(line[at:]))]] {
			if !hasPrefixFold(line[at:], r.anchor) {
				continue
			}
			secret, below := r.find(line, span{at, at + len(r.anchor)})
			if below.kind != noBlock && opened.kind == noBlock {
				*opened = below
			}
			if secret.start < secret.end {
				found = append(found, secret)
				if secret.end > furthest.end {
					furthest = secret
				}
			}
		}
		at++
	}
	return found
}

// only is the answer of a rule whose secret ends on its line.
func only(start, end int) (span, block) { return span{start, end}, block{} }

// nothing is the answer of a rule that finds no secret.
func nothing() (span, block) { return span{}, block{} }
