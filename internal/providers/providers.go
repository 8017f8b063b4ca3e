// Package providers knows those who serve models: where they are, how each departs from its protocol,
// and what it charges.
package providers

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

// The providers that need more than a row of the table.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Ollama    = "ollama"
	LlamaCpp  = "llama.cpp"
)

// A Provider speaks OpenAI's protocol, unless it is Anthropic or Ollama.
type Provider struct {
	Name string
	// URL, Model and Window are what "aromba key" takes unless told.
	URL, Model string
	Window     int
	// Local is set for a program that the owner runs, which needs no key and charges nothing.
	Local bool

	// LengthField names the request's limit on the reply. Without one the server's own holds.
	LengthField string
	// NoStreamOptions is set if usage comes unasked, and asking may be refused.
	NoStreamOptions bool
	// NeedsReasoning is set if each of the assistant's messages must carry reasoning_content, even empty.
	NeedsReasoning bool
	// NeedsSignature is set if each message with calls must carry a thought signature.
	NeedsSignature bool
}

// large is less than these models take, since some charge several times as much beyond it.
const large = 100_000

// All lists the providers, the default first.
var All = []Provider{
	{Name: OpenAI, URL: "https://api.openai.com/v1", Model: "gpt-6-luna", Window: large, LengthField: "max_completion_tokens"},
	{Name: Anthropic, URL: "https://api.anthropic.com/v1", Model: "claude-haiku-5-5", Window: large},
	{Name: "gemini", URL: "https://generativelanguage.googleapis.com/v1beta/openai", Model: "gemini-3.5-flash-lite", Window: large, LengthField: "max_tokens", NeedsSignature: true},
	{Name: "openrouter", URL: "https://openrouter.ai/api/v1", Model: "openai/gpt-6-luna", Window: 32 << 10, LengthField: "max_tokens"},
	{Name: "groq", URL: "https://api.groq.com/openai/v1", Model: "openai/gpt-oss-120b", Window: large},
	{Name: "deepseek", URL: "https://api.deepseek.com/v1", Model: "deepseek-flash", Window: large, LengthField: "max_tokens", NeedsReasoning: true},
	{Name: "mistral", URL: "https://api.mistral.ai/v1", Model: "mistral-small-latest", Window: large, LengthField: "max_tokens", NoStreamOptions: true},
	{Name: "xai", URL: "https://api.x.ai/v1", Model: "grok-4.3", Window: large},
	{Name: Ollama, URL: "http://127.0.0.1:11434/v1", Window: 16 << 10, Local: true},
	// It serves the one model that it was started with, by any name.
	{Name: LlamaCpp, URL: "http://127.0.0.1:8080/v1", Model: "local", Window: 8 << 10, Local: true},
}

// Named finds a provider, however people write its name.
func Named(name string) (Provider, bool) {
	bare := strings.NewReplacer(".", "", "-", "", "_", "", " ", "").Replace
	at := slices.IndexFunc(All, func(p Provider) bool { return strings.EqualFold(bare(p.Name), bare(name)) })
	return All[max(at, 0)], at >= 0
}

// Of returns who serves a model. "openai" also stands for any compatible server, so then the address
// decides, and a server that is not known has no URL.
func Of(model wire.Model) Provider {
	named, _ := Named(model.Provider)
	if named.Name != OpenAI {
		return named
	}
	address := addressOf(model.URL)
	for _, provider := range All {
		if !provider.Local && addressOf(provider.URL).Host == address.Host || provider.Name == Ollama && address.Port() == "11434" {
			return provider
		}
	}
	return Provider{Name: OpenAI, Model: named.Model, Window: 32 << 10}
}

// NeedsKey reports whether a model is sure to refuse a request without a key.
func NeedsKey(model wire.Model) bool {
	provider := Of(model)
	return !provider.Local && addressOf(provider.URL).Host == addressOf(model.URL).Host
}

// Complete fills in what the owner left to the provider.
func Complete(model wire.Model) wire.Model {
	if model.URL == "" {
		return model
	}
	provider, timeout := Of(model), 2*time.Minute
	if provider.Local || isNear(model.URL) {
		// On a small server, reading the prompt alone takes minutes.
		timeout = 5 * time.Minute
	}
	model.Window, model.Timeout = cmp.Or(model.Window, provider.Window), cmp.Or(model.Timeout, int(timeout.Seconds()))
	return model
}

func addressOf(text string) *url.URL {
	address, _ := url.Parse(strings.ToLower(text))
	return cmp.Or(address, &url.URL{})
}

// isNear counts all plain HTTP, which the Warden allows only to local and private addresses.
func isNear(text string) bool {
	address := addressOf(text)
	literal, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "http" || address.Hostname() == "localhost" || literal.IsLoopback() || literal.IsPrivate()
}
