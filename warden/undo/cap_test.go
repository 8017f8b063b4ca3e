package undo_test

import (
	"fmt"
	"testing"

	"aromba/cage"
	"aromba/internal/testbed"
)

// It passes manifests.DefaultMaxFiles.
func TestEdgesTheChangePastTheCapNeverHappens(t *testing.T) {
	const inParallel = "printf '%s\\n' {1..1200} | xargs -P 8 -n 50 "
	for _, c := range []struct {
		name, script string
		// count is a command that counts the changes, of which there must be as many as files.
		count string
		files int
		stop  cage.Stop
	}{
		{"exactly the cap", "rm many/{1..1000}", "echo $((1200 - $(ls many | wc -l)))", 1000, ""},
		{"removals", "rm many/*", "echo $((1200 - $(ls many | wc -l)))", 1000, cage.TooManyFiles},
		{"parallel removals", "cd many; " + inParallel + "rm", "echo $((1200 - $(ls many | wc -l)))", 1000, cage.TooManyFiles},
		{"parallel creations", "cd empty; " + inParallel + "touch", "ls empty | wc -l", 1000, cage.TooManyFiles},
		{"modes", "chmod 600 many/*", "find many -perm 600 | wc -l", 1000, cage.TooManyFiles},
		{"a folder that fits", "rm many/{1..201}; mv few moved", "echo $((1200 - $(ls many | wc -l) + $(find moved | wc -l)))", 1000, ""},
		{"a folder that does not", "rm many/{1..202}; mv few moved", "test -d few && echo $((1200 - $(ls many | wc -l)))", 202, cage.TooManyFiles},
		{"edits through a link", `perl -e 'for (<many/*>) { link $_, "link"; open my $file, ">", "link"; print $file 1; close $file; unlink "link" }'`,
			"find many -type f -size +0 | wc -l", 999, cage.TooManyFiles}, // the last link makes 1,000
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newBedIn(t, tmpfs(t, testbed.Folder(t)))
			b.shell("mkdir many few empty; touch many/{1..1200} few/{1..798}")
			before := take(t, b.tree)
			r, err := b.try(c.script)
			b.expect(c.count, fmt.Sprint(c.files))
			if exists(b.tree + "/link") {
				c.files++
			}
			if err != nil || r.Stopped != c.stop || r.Changes.Files != c.files {
				t.Errorf("it counted %d and was stopped by %q: %v", r.Changes.Files, r.Stopped, err)
			}
			b.undoWhole(r.kept, before)
		})
	}
}

// It passes a lower cap in place of manifests.DefaultMaxBytes.
func TestEdgesTheCapOnBytes(t *testing.T) {
	for script, files := range map[string]string{
		"rm a b c":            "c",
		"truncate -s 0 a b c": "c",
		// Writes are weighed each second.
		"head -c 3M /dev/zero > d; sleep 100": "a b c d",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			b := newBed(t)
			b.chore.MaxBytes = 5 << 19
			b.shell("for name in a b c; do head -c 1M /dev/urandom > $name; done")
			before := take(t, b.tree)
			r, err := b.try(script)
			if err != nil || r.Stopped != cage.TooManyBytes {
				t.Errorf("it was stopped by %q: %v", r.Stopped, err)
			}
			b.expect("find * -size +0", files)
			b.undoWhole(r.kept, before)
		})
	}
}
