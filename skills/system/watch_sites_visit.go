package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// ask finds out whether the site is down, and what certificate it shows.
func (s *site) ask(server *sdk.Server) sdk.Response {
	// The owner's address may redirect to where the skill may not go.
	fetch := sdk.Fetch{URL: s.URL, Head: true, Seconds: visitSeconds, NoRedirects: slices.Contains(server.Setting("sites"), s.URL)}
	response, err := server.Fetch(fetch)
	// Some programs fail at HEAD alone.
	if response.Status >= 500 {
		fetch.Head = false
		response, err = server.Fetch(fetch)
	}
	s.Visited = server.Now()
	s.Down = whyDown(response, err)
	if response.Certificate != nil {
		s.Certificate.update(*response.Certificate)
	}
	return response
}

func (s *site) visit(server *sdk.Server, known *knownFaults) {
	response := s.ask(server)
	if s.Down != "" {
		// A site that has been told as down stays so until it answers.
		s.Failures++
		if s.Failures <= failuresToTell && s.Down != notListening && known.haveSite(s.URL) {
			s.Failures = 0
		}
		return
	}
	s.WasUp, s.Failures = true, 0
	slow := server.NumberSetting("site_seconds", math.Inf(1)) * 1000
	if s.Slow && (server.Alerting(s.URL) || server.Alerting(slowSites.subject)) {
		slow /= 2
	}
	s.Slow = response.Milliseconds >= slow
	server.Metric(sdk.Metric{Name: "response", Subject: s.URL, Value: math.Round(response.Milliseconds), Unit: "ms"})
}

// whyDown is empty for any answer below 500: a page that is closed or missing still has a server.
func whyDown(response sdk.Response, err error) string {
	switch {
	case err != nil && strings.Contains(err.Error(), "in time"):
		return fmt.Sprintf("it gives no answer within %d seconds", visitSeconds)
	case err != nil && strings.Contains(err.Error(), "refused the connection"):
		return notListening
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "; ")
		return phrase.Short(cause, 200)
	case response.Status < 500:
		return ""
	}
	return fmt.Sprintf("it answers with error %d%s", response.Status, map[int]string{
		502: ", so the program behind it has probably stopped",
		504: ", so the program behind it is probably stuck",
	}[response.Status])
}

const notListening = "nothing is listening at its address"

func (s site) name() string {
	_, name, _ := strings.Cut(strings.TrimSuffix(s.URL, "/"), "://")
	return shortName(cmp.Or(name, s.URL))
}
