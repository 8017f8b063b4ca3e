package files

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"aromba/internal/wire"
	"aromba/warden/excerpt"
)

const (
	usualMatches = 100
	maxMatches   = 1000
	maxMatchText = 500
	// maxSearched is the most files and folders that one search looks at.
	maxSearched = 100_000
)

// Search returns up to most of the lines in and under name that the sieve matches.
func (v View) Search(ctx context.Context, name string, most int, sieve *excerpt.Sieve) (wire.Found, error) {
	search := search{View: v, sieve: sieve, most: min(cmp.Or(max(most, 0), usualMatches), maxMatches), seen: map[string]bool{}}
	err := search.visit(ctx, name)
	if ctx.Err() != nil {
		search.Partial, err = true, nil
	}
	return search.Found, err
}

type search struct {
	View
	wire.Found
	sieve *excerpt.Sieve
	most  int
	// seen holds where each path landed, so that links cause neither repeats nor loops.
	seen map[string]bool
}

// visit opens each entry as if it had been asked for by name, so that one judgement serves both.
func (s *search) visit(ctx context.Context, name string) error {
	h, err := s.open(name, content)
	if err != nil {
		return err
	}
	defer h.close()
	if s.seen[h.path] {
		return nil
	}
	s.seen[h.path] = true
	if !h.folder() {
		return s.file(ctx, h)
	}
	names, err := s.namesIn(h)
	for _, name := range names {
		if s.Partial = s.Partial || len(s.seen) >= maxSearched; s.More || s.Partial || ctx.Err() != nil {
			break
		}
		// What is gone, or is not text, has no lines to miss.
		if err := s.visit(ctx, path.Join(h.path, name)); err != nil && !errors.Is(err, wire.Missing) && !errors.Is(err, wire.Invalid) {
			s.Hidden++
		}
	}
	return err
}

func (s *search) file(ctx context.Context, h *handle) error {
	text, err := h.text()
	if err != nil {
		return err
	}
	defer text.file.Close()
	return s.sieve.Each(ctx, text, func(number int, line []byte) bool {
		if s.More = len(s.Matches) == s.most; s.More {
			return false
		}
		shown := strings.ToValidUTF8(string(line[:min(len(line), maxMatchText)]), "\ufffd")
		if len(line) > maxMatchText {
			shown += "…"
		}
		s.Matches = append(s.Matches, wire.Match{Path: h.path, Line: number, Text: shown})
		return true
	})
}
