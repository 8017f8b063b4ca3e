package tally

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/files"
)

// A place is the end of a line in a log, as it is kept from one scan to the next. Packing and copying
// change all about a file but its text, so the text above the place is what it is known by.
//
// With no Offset, it lies before all files that were written later than Written.
type place struct {
	Offset int64
	Above  [16]byte
	// These were its file's. Written is in seconds and nanoseconds.
	Inode   uint64
	Written [2]int64
}

// A border is a place while its log is open. Its lead is the raw text above it, up to redact.Context.
type border struct {
	offset  int64
	lead    []byte
	inode   uint64
	written time.Time
}

// place digests only whole, redacted lines. Otherwise whoever can write one log could test guesses
// at a secret in another, by seeing whether a place in the first is found in the second.
func (b border) place(sieve *excerpt.Sieve) place {
	lines, digest := b.lead, sha256.New()
	if b.offset > int64(len(lines)) {
		_, lines, _ = bytes.Cut(lines, []byte{'\n'})
	}
	sieve.All(context.Background(), bytes.NewReader(lines), func(clean []byte, _ excerpt.Timing) bool {
		digest.Write(clean)
		digest.Write([]byte{'\n'})
		return true
	})
	return place{b.offset, [16]byte(digest.Sum(nil)), b.inode, [2]int64{b.written.Unix(), int64(b.written.Nanosecond())}}
}

// seal keeps a module from choosing an offset, and from learning a secret's length by one.
// Redaction leaves hexadecimal alone.
func (p place) seal(key [32]byte) string {
	plain, _ := binary.Append(nil, binary.BigEndian, p)
	return hex.EncodeToString(sealer(key).Seal(nil, nil, plain, nil))
}

func unseal(text string, key [32]byte) (p place, err error) {
	content, err := hex.DecodeString(text)
	if err == nil {
		content, err = sealer(key).Open(nil, nil, content, nil)
	}
	if err == nil {
		_, err = binary.Decode(content, binary.BigEndian, &p)
	}
	if err != nil {
		return p, wire.Errorf(wire.Invalid, "from is not the next of an earlier scan on this server; leave it out, or give %q", wire.FromEnd)
	}
	return p, nil
}

func sealer(key [32]byte) cipher.AEAD {
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// A start is a border and the volumes after it. If it lies in the first, rest is that one's text from there.
type start struct {
	border
	volumes []files.Volume
	rest    io.ReadCloser
}

func (s start) close() {
	if s.rest != nil {
		s.rest.Close()
	}
}

// find returns the start at the place. If its file is gone, that is before all that was written since.
func (p place) find(ctx context.Context, volumes []files.Volume, sieve *excerpt.Sieve) (_ start, found bool) {
	written := time.Unix(p.Written[0], p.Written[1])
	// The very same file comes first, since a copy of it is there before it is emptied.
	for _, same := range []bool{true, false} {
		for i, volume := range volumes {
			if p.Offset == 0 || (volume.Inode == p.Inode) != same || !same && !volume.Live && lastMoment(volume.Written).Before(written) {
				continue
			}
			if at, ok := startAt(ctx, volume, p.Offset); ok && at.place(sieve).Above == p.Above {
				at.volumes = volumes[i:]
				return at, true
			} else {
				at.close()
			}
		}
	}
	later := slices.IndexFunc(volumes, func(volume files.Volume) bool {
		if volume.Live && !volume.Written.After(written) {
			_, packed, _ := volume.End(ctx)
			return !packed || p.Offset > 0
		}
		return volume.Written.After(written)
	})
	if later < 0 {
		later = len(volumes)
	}
	return start{border: border{written: written}, volumes: volumes[later:]}, p.Offset == 0
}

// lastMoment allows for a packer or a filesystem that keeps whole seconds only.
func lastMoment(written time.Time) time.Time {
	if written.Nanosecond() == 0 {
		return written.Add(time.Second - 1)
	}
	return written
}

// startAt opens a volume at an offset, and reports whether a line ends there.
func startAt(ctx context.Context, volume files.Volume, offset int64) (_ start, ok bool) {
	lead := make([]byte, min(offset, redact.Context))
	text, at, err := volume.From(ctx, offset-int64(len(lead)))
	if err != nil {
		return start{}, false
	}
	length, _ := io.ReadFull(text, lead)
	return start{border: border{offset, lead, volume.Inode, volume.Written}, rest: text},
		length == len(lead) && at+int64(length) == offset && lead[length-1] == '\n'
}

// endOf returns the border after the last line of the volumes, without reading them.
func endOf(ctx context.Context, volumes []files.Volume) (border, error) {
	for _, volume := range slices.Backward(volumes) {
		offset, packed, err := volume.End(ctx)
		if err != nil && (volume.Live || ctx.Err() != nil) {
			return border{}, err
		}
		if offset > 0 {
			at, ok := startAt(ctx, volume, offset)
			at.close()
			if ok {
				return at.border, nil
			}
		}
		if offset > 0 || packed || err != nil {
			return border{written: volume.Written}, nil
		}
	}
	return border{}, nil
}
