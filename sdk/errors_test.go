package sdk

import (
	"errors"
	"io"
	"testing"
)

func TestErrorfKeepsItsKindAndItsCause(t *testing.T) {
	err := Errorf(ErrInvalid, "port %d: %w", 0, Errorf(ErrMissing, "no file: %w", io.EOF))
	if !errors.Is(err, ErrInvalid) || !errors.Is(err, io.EOF) || errors.Is(err, ErrLimit) {
		t.Errorf("%#v has the wrong kind or cause", err)
	}
	if sent := failure(err).Error; sent.Kind != ErrInvalid || sent.Message != "port 0: no file: EOF" {
		t.Errorf("the caller gets %#v", sent)
	}
}
