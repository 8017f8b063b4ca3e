package providers

import (
	"regexp"
	"strings"

	"aromba/internal/wire"
)

// A Price is in dollars for a million tokens.
type Price struct{ Input, Cached, Output float64 }

// prices are list prices, at the dearest hour where that matters.
var prices = map[string]Price{
	"gpt-6-luna":            {0.10, 0.01, 0.50},
	"gpt-6-sol":             {2, 0.20, 10},
	"gpt-5.6-luna":          {0.20, 0.02, 1.20},
	"gpt-5.4-mini":          {0.75, 0.075, 4.50},
	"claude-haiku-5-5":      {0.10, 0.01, 0.50},
	"claude-haiku-4-5":      {1, 0.10, 5},
	"claude-sonnet-5-5":     {2, 0.20, 10},
	"claude-sonnet-5":       {2, 0.20, 10},
	"claude-opus-5-5":       {4, 0.20, 20},
	"claude-fable-5-1":      {10, 1, 50},
	"gemini-3.5-flash-lite": {0.30, 0.03, 2.50},
	"gemini-3.8-flash":      {1.50, 0.15, 7.50},
	"openai/gpt-oss-120b":   {0.15, 0.15, 0.60},
	"openai/gpt-oss-20b":    {0.075, 0.075, 0.30},
	"deepseek-flash":        {0.30, 0.006, 1.20},
	"deepseek-v4-pro":       {1.32, 0.044, 3.96},
	"mistral-small-latest":  {0.15, 0.15, 0.60},
	"mistral-large-latest":  {0.70, 0.07, 2.10},
	"grok-4.3":              {1.25, 0.20, 2.50},
}

// dear is a flagship's price, so that a cap on spending comes too soon rather than too late.
var dear = Price{5, 0.50, 25}

var (
	dated = regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`)
	// These cannot be downloaded, so a server nearby that has one is a proxy.
	onlyHosted = regexp.MustCompile(`(^|/)(gpt-\d|claude-|gemini-|grok-)|[:-]cloud$`)
)

// PriceOf returns what a model costs, and whether that is known rather than assumed.
func PriceOf(model wire.Model) (price Price, known bool) {
	provider, name := Of(model), strings.ToLower(model.Name)
	if (provider.Local || provider.URL == "" && isNear(model.URL)) && !onlyHosted.MatchString(name) {
		return Price{}, true
	}
	if price, known = prices[dated.ReplaceAllString(name, "")]; known {
		return price, true
	}
	return dear, false
}

// IsFree reports whether a model is sure to cost nothing. Any other local server may be a proxy that states a cost.
func IsFree(model wire.Model) bool {
	price, _ := PriceOf(model)
	return Of(model).Local && price == Price{}
}
