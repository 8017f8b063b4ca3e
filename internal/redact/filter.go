package redact

import (
	"math"
	"strings"
)

const filterBits = 15

// A filter rules out nearly every place in a text as that of an anchor. Each anchor is known by three
// of its bytes, in either letter case, and the slot at their hash is not zero.
type filter [1 << filterBits]uint8

// keyed is something sought, with the offset of the three bytes that the filter knows it by.
type keyed[T any] struct {
	sought T
	offset int
}

// rarestThree returns the offset of the three bytes that are least likely in a log, so that "sudo -S"
// does not stop the search at every "sudo".
func rarestThree(anchor string) (offset int) {
	const byFrequency = "zqjxkwvybfgh_mpu-dc.l/rnsiaot0e "
	const everyday = "sudo docker login openssh applewebkit pam_unix( added machine signal sha256 %2f"
	least := math.MaxInt
	for at := 0; at+3 <= len(anchor); at++ {
		frequency := 0
		for i := range 3 {
			frequency += strings.IndexByte(byFrequency, folded[anchor[at+i]])
		}
		if strings.Contains(everyday, strings.ToLower(anchor[at:at+3])) {
			frequency += 3 * len(byFrequency)
		}
		if frequency < least {
			offset, least = at, frequency
		}
	}
	return offset
}

const lowerCase = 0x2020202020202020

// hash depends on the low three bytes alone, because the factor ends in a zero byte.
func hash(bytes uint64) uint32 { return uint32(bytes) * 0x9e377900 >> (32 - filterBits) }

func (f *filter) slot(text string, at int) *uint8 {
	return &f[hash(uint64(text[at])|uint64(text[at+1])<<8|uint64(text[at+2])<<16|lowerCase)]
}

// next returns the first place from at on whose slot is not zero, or the length of the line. Most of
// the time is spent here, so it tests six places with one load and one branch.
func (f *filter) next(line string, at int) int {
	rest := line[at:]
	for ; len(rest) > 8; rest = rest[6:] {
		eight := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
			uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56 | lowerCase
		if f[hash(eight)]|f[hash(eight>>8)]|f[hash(eight>>16)]|f[hash(eight>>24)]|f[hash(eight>>32)]|f[hash(eight>>40)] != 0 {
			break
		}
	}
	for at = len(line) - len(rest); at+3 <= len(line); at++ {
		if *f.slot(line, at) != 0 {
			return at
		}
	}
	return len(line)
}
