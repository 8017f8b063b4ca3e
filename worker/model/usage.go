package model

import (
	"aromba/internal/providers"
	"aromba/internal/wire"
)

const (
	// bytesPerToken errs toward more tokens for prose, and is about right for logs and JSON.
	bytesPerToken = 3
	// Writing to a provider's cache costs this much more than plain input.
	storingSurcharge = 0.25
	// No true count comes near this, and no sum of such counts overflows.
	maxCount = 1 << 30
)

// counts are a provider's own figures for one reply.
type counts struct {
	// input includes cached and stored.
	input, cached, stored, output int
	// unlisted is reasoning that is charged as output but not counted in it.
	unlisted int
	cost     *float64
}

func (d *draft) usage(model wire.Model, sent int) Usage {
	counts := d.counts
	for _, count := range []*int{&counts.input, &counts.cached, &counts.stored, &counts.output, &counts.unlisted} {
		*count = min(max(*count, 0), maxCount)
	}
	usage := Usage{Input: counts.input, Cached: min(counts.cached, counts.input), Output: counts.output}
	if usage.Input == 0 {
		usage.Input, usage.Estimated = sent/bytesPerToken, true
	}
	if guess := d.written / bytesPerToken; guess > usage.Output && (usage.Output == 0 || !d.ended) {
		usage.Output, usage.Estimated = guess, true
	}
	if counts.cost != nil && *counts.cost >= 0 {
		usage.Cost = min(*counts.cost, maxCount)
		return usage
	}
	price, known := providers.PriceOf(model)
	usage.Estimated = usage.Estimated || !known
	usage.Cost = ((float64(usage.Input-usage.Cached)+storingSurcharge*float64(counts.stored))*price.Input +
		float64(usage.Cached)*price.Cached + float64(usage.Output+counts.unlisted)*price.Output) / 1e6
	return usage
}

func (u *Usage) add(more Usage) {
	*u = Usage{u.Input + more.Input, u.Cached + more.Cached, u.Output + more.Output, u.Cost + more.Cost, u.Estimated || more.Estimated}
}
