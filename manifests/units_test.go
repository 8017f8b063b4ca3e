package manifests

import (
	"strings"
	"testing"
	"time"
)

func TestLengthsOfTimeInEverySpelling(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		90 * time.Minute: {"90m", "1h30m", "1H 30M", "1.5h", " 1.5 hours ", "1 hr 30 mins", "90\u00a0min", "5400 seconds", "5400000ms"},
		7 * day:          {"week", "1w", "7 Days"},
		longestTime:      {"99999999999999999999y 1s"},
		0:                {"", "30", "0s", "-1h", "h", "1 30s", "1,5h", "1:30", "1e3s", "1h 30", "٣m", "soon"},
	} {
		for _, text := range texts {
			if got, ok := LengthOfTime(text); got != want || ok != (want > 0) {
				t.Errorf("%q is %v, not %v", text, got, want)
			}
		}
	}
}

func TestSizesInEverySpelling(t *testing.T) {
	for want, texts := range map[int64][]string{
		512 << 20:   {"512MiB", "512 mib", "512Mi", "512M", "512m", " 0.5 G ", "512\u00a0MiB"},
		512_000_000: {"512MB", "512 mb", "0.512GB"},
		0:           {"", "512", "0M", "-1M", "0,5G", "1,024M", "1 024M", "512 megs", "M", "9999999T"},
	} {
		for _, text := range texts {
			var size Size
			if err := size.UnmarshalText([]byte(text)); (err == nil) != (want > 0) || err == nil && size.Bytes != want {
				t.Errorf("%q is %d, %v; want %d", text, size.Bytes, err, want)
			}
		}
	}
}

func FuzzUnits(f *testing.F) {
	f.Add("1h30.5m")
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		length, ok := LengthOfTime(text)
		if byGo, err := time.ParseDuration(text); ok && err == nil && byGo < longestTime && (length-byGo).Abs() > time.Millisecond || length > longestTime+time.Second {
			t.Errorf("%q is %v, and %v to Go", text, length, byGo)
		}
		var size, again Size
		if size.UnmarshalText([]byte(text)) == nil && size.Bytes < 1<<53 {
			if written, _ := size.MarshalText(); again.UnmarshalText(written) != nil || again != size {
				t.Errorf("%q is written as %s, which is %d", text, written, again.Bytes)
			}
		}
	})
}

func FuzzTidy(f *testing.F) {
	f.Add("\ufeff\ufeffa\r\r\n\rb\r")
	f.Fuzz(func(t *testing.T, text string) {
		tidied := Tidy(text)
		if Tidy("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")) != tidied || Tidy(tidied) != tidied || strings.Count(tidied, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, tidied)
		}
	})
}
