package tally

import (
	"bytes"
	"context"
	"io"

	"aromba/warden/excerpt"
	"aromba/warden/files"
)

// A log is sampled at so many even steps, which are no shorter than a block.
const samples, sampleSize = 128, 4 << 10

// skipOld returns a start in the first of the volumes, at the last sample up to which all are old. So the last hour of a
// large log costs little more than that hour. A search by halves would read less, but go astray in logs that were joined.
func skipOld(ctx context.Context, volumes []files.Volume, sieve *excerpt.Sieve) (_ start, skipped bool) {
	size, _, _ := volumes[0].End(ctx) // which is zero for a packed one
	step, old := max(size/samples, int64(blockSize)), int64(0)
	for offset := int64(0); offset+step < size; offset += step {
		lines, at := sample(ctx, volumes[0], offset)
		if !sieve.AllOld(ctx, lines) {
			break
		} else if offset > 0 {
			old = at
		}
	}
	if old == 0 {
		return start{}, false
	}
	at, ok := startAt(ctx, volumes[0], old)
	at.volumes = volumes
	if !ok {
		at.close()
	}
	return at, ok
}

// sample returns the lines that begin after an offset, as far as they fit, and where they begin.
func sample(ctx context.Context, volume files.Volume, offset int64) (lines []byte, at int64) {
	text, at, err := volume.From(ctx, offset)
	if err != nil {
		return nil, 0
	}
	defer text.Close()
	read, _ := io.ReadAll(io.LimitReader(text, sampleSize))
	first, last := bytes.IndexByte(read, '\n')+1, bytes.LastIndexByte(read, '\n')+1
	return read[first:last], at + int64(first)
}
