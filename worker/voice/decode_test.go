package voice

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

func levels(samples []byte) []int16 {
	all := make([]int16, len(samples)/2)
	binary.Decode(samples, binary.LittleEndian, all)
	return all
}

// matchesOpusdec compares with the reference, which decodes at 48 kHz and resamples. So the two differ
// near 8 kHz, and in their resamplers' delays.
func matchesOpusdec(t *testing.T, note []byte) {
	t.Helper()
	samples, err := Decode(note)
	testbed.Must(t, err)
	command := exec.Command("opusdec", "--quiet", "--no-dither", "--rate", "16000", "-", "-")
	command.Stdin = bytes.NewReader(note)
	printed, err := command.Output()
	if err != nil {
		corpus.Lacks(t, "opusdec: "+err.Error())
	}
	ours, theirs, channels := levels(samples), levels(printed), int(note[bytes.Index(note, []byte("OpusHead"))+9])
	if apart := len(ours) - len(theirs)/channels; apart < -1 || apart > 1 {
		t.Fatalf("we have %d samples, and opusdec %d", len(ours), len(theirs)/channels)
	}
	mono := make([]float64, min(len(ours), len(theirs)/channels))
	for i := range mono {
		mono[i] = (float64(theirs[i*channels]) + float64(theirs[(i+1)*channels-1])) / 2
	}
	best := math.Inf(-1)
	for delay := -2.0; delay <= 2; delay += 1.0 / 16 {
		best = max(best, closeness(ours, mono, delay))
	}
	if t.Logf("the difference is %.1f dB under the sound", best); best < 20 {
		t.Fail()
	}
}

// closeness is how many decibels the difference lies under the sound, once theirs is delayed by a part of a sample.
func closeness(ours []int16, theirs []float64, delay float64) float64 {
	var kernel [17]float64
	for k := range kernel {
		x := math.Pi * (float64(k-len(kernel)/2) + delay + 1e-9)
		kernel[k] = math.Sin(x) / x * math.Pow(math.Cos(x/float64(len(kernel)+4)), 2)
	}
	signal, noise := 1e3*float64(len(theirs)), float64(len(theirs)) // silence matches silence
	for i := 0; i < len(theirs)-len(kernel); i += 5 {
		var level float64
		for k, weight := range kernel {
			level += weight * theirs[i+k]
		}
		apart := level - float64(ours[i+len(kernel)/2])
		signal, noise = signal+level*level, noise+apart*apart
	}
	return 10 * math.Log10(signal/noise)
}

func TestPublicFiles(t *testing.T) {
	paths, _ := filepath.Glob(corpus.Path(t, "opus/*.o*"))
	if len(paths) < 4 {
		t.Fatalf("there are only %q", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			note, err := os.ReadFile(path)
			testbed.Must(t, err)
			matchesOpusdec(t, note)
		})
	}
}

func speech(t testing.TB) []byte {
	wav, err := testbed.Speak("How full is the disk?")
	if err != nil {
		corpus.Lacks(t, err.Error())
	}
	return wav
}

func encoded(t testing.TB, wav []byte, flags string) []byte {
	note, err := testbed.Opus(wav, strings.Fields(flags)...)
	testbed.Must(t, err)
	return note
}

func TestEachModeOfOpusenc(t *testing.T) {
	wav, seen := speech(t), map[string]bool{}
	for _, flags := range []string{
		"--speech --bitrate 6", "--speech --bitrate 12", "--speech --bitrate 24", "--music --bitrate 64", "--bitrate 256",
		"--cvbr --bitrate 16", "--hard-cbr --bitrate 32", "--expect-loss 20 --speech --bitrate 20", "--comp 0",
		"--framesize 2.5", "--framesize 5", "--framesize 10 --speech --bitrate 12", "--framesize 40 --speech --bitrate 24", "--framesize 60 --speech --bitrate 12",
		"--raw --raw-chan 2 --raw-rate 11025 --speech --bitrate 20", "--raw --raw-chan 2 --raw-rate 11025 --bitrate 96",
		"--set-ctl-int 4016=1 --speech --bitrate 12", // nothing is sent in a pause
		"--padding 200000",
	} {
		t.Run(flags, func(t *testing.T) {
			note := encoded(t, wav, flags)
			matchesOpusdec(t, note)
			stream, _ := unpack(note)
			for _, packet := range stream.packets {
				seen[[]string{"SILK", "SILK", "SILK", "hybrid", "CELT", "CELT", "CELT", "CELT"}[packet[0]>>5]] = true
			}
		})
	}
	if len(seen) != 3 {
		t.Errorf("of Opus's three codecs, the notes used only %v", seen)
	}
}

// pagesOf parts a note that has "OggS" only where a page begins.
func pagesOf(note []byte) (pages [][]byte) {
	for _, rest := range bytes.Split(note, []byte("OggS"))[1:] {
		pages = append(pages, slices.Concat([]byte("OggS"), rest))
	}
	return pages
}

// resealed gives each page the checksum of what it holds now.
func resealed(pages ...[]byte) []byte {
	for _, page := range slices.DeleteFunc(slices.Clone(pages), func(page []byte) bool { return len(page) < 27 }) {
		var sum uint32
		clear(page[22:26])
		for _, b := range page {
			sum ^= uint32(b) << 24
			for range 8 {
				sum = sum<<1 ^ sum>>31*0x04c11db7
			}
		}
		binary.LittleEndian.PutUint32(page[22:], sum)
	}
	return slices.Concat(pages...)
}

func TestGainIsApplied(t *testing.T) {
	pages := pagesOf(encoded(t, speech(t), ""))
	binary.LittleEndian.PutUint16(pages[0][28+16:], 0x10000-6*256)
	matchesOpusdec(t, resealed(pages...))
}

// It passes wire.LongestNote too.
func TestEdgesOfANote(t *testing.T) {
	wav := speech(t)
	note := encoded(t, wav, "")
	changed := func(change func(pages [][]byte) [][]byte) []byte { return resealed(change(pagesOf(note))...) }
	flipped := slices.Clone(note)
	flipped[len(note)/2] ^= 1
	// A page of 255 packets, each of 120 ms with nothing in them, that claims to end at the start.
	silence := slices.Concat([]byte("OggS"), make([]byte, 22), []byte{255}, bytes.Repeat([]byte{2}, 255), bytes.Repeat([]byte{0xfb, 6}, 255))
	for name, test := range map[string]struct {
		note []byte
		want string
	}{
		"empty":    {nil, "not a voice note"},
		"a WAV":    {wav, "opusenc IN.wav OUT.ogg"},
		"Vorbis":   {resealed(pagesOf(bytes.Replace(note, []byte("OpusHead"), []byte("\x01vorbis\x00"), 1))...), "not a voice note"},
		"huge":     {append(slices.Clone(note), make([]byte, link.MaxAudio)...), "over the limit of 2 MiB"},
		"flipped":  {flipped, "damaged"},
		"no sound": {changed(func(pages [][]byte) [][]byte { return pages[:2] }), "cut short"},
		"two":      {slices.Concat(note, note), "several recordings"},
		"surround": {encoded(t, wav, "--raw --raw-chan 6"), "6 channels"},
		"long": {changed(func(pages [][]byte) [][]byte {
			binary.LittleEndian.PutUint64(pages[len(pages)-1][6:], 48_000*301)
			return pages
		}), "over the limit of 5 minutes"},
		"longer than it says": {changed(func(pages [][]byte) [][]byte { return append(pages[:2], slices.Repeat([][]byte{silence}, 11)...) }), "over the limit of 5 minutes"},
	} {
		if _, err := Decode(test.note); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestEveryCutInsideAPageIsRefused(t *testing.T) {
	note := encoded(t, speech(t), "--bitrate 6 --padding 0")
	for length := len("OggS"); length < len(note); length++ {
		if _, err := unpack(note[:length]); err != errCutShort && !bytes.HasPrefix(note[length:], []byte("OggS")) {
			t.Fatalf("the first %d of %d bytes gave %v", length, len(note), err)
		}
	}
}

// The checksums are mended, or no change would get past them to the decoder.
func FuzzDecode(f *testing.F) {
	for _, flags := range []string{"--speech --bitrate 6", "--speech --bitrate 24", "--music --framesize 5"} {
		f.Add(encoded(f, speech(f)[:8000], flags+" --padding 0"))
	}
	f.Fuzz(func(t *testing.T, note []byte) {
		samples, err := Decode(resealed(pagesOf(note)...))
		if len(samples) > wire.MaxSamples || len(samples)%2 != 0 || err != nil && !errors.Is(err, wire.Invalid) && !errors.Is(err, wire.Limit) {
			t.Errorf("got %d bytes, and %v", len(samples), err)
		}
	})
}
