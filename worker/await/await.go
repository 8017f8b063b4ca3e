// Package await has the three ways in which the Worker's loops wait: for news, for their turn, and for a time.
package await

import (
	"context"
	"time"
)

// A Bell wakes one loop, which receives from it. Rings that come before the loop has looked count as one.
type Bell chan struct{}

// NewBell returns one that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never waits.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// A Floor is a lock whose wait can be given up.
type Floor chan struct{}

// NewFloor returns one that is free.
func NewFloor() Floor { return make(Floor, 1) }

// Take waits until the floor is free, unless ctx ends first.
func (f Floor) Take(ctx context.Context) error {
	select {
	case f <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Leave frees a floor that was taken.
func (f Floor) Leave() { <-f }

// Pause lets a length of time pass, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
