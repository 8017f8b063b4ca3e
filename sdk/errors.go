package sdk

import (
	"fmt"

	"aromba/sdk/abi"
)

// Errorf returns an error of a kind, such as [ErrInvalid] for input that a tool cannot use. The kind
// reaches the caller beside the message, and errors.Is reports it. The format is that of
// [fmt.Errorf], so %w keeps a cause.
func Errorf(kind abi.ErrorKind, format string, values ...any) error {
	described := fmt.Errorf(format, values...)
	return kindedError{&abi.Error{Kind: kind, Message: described.Error()}, described}
}

type kindedError struct{ kinded, described error }

func (e kindedError) Error() string { return e.described.Error() }

// Unwrap puts the error's own kind ahead of any that its cause has.
func (e kindedError) Unwrap() []error { return []error{e.kinded, e.described} }
