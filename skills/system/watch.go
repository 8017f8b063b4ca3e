package main

import (
	"math"
	"slices"
	"time"

	"aromba/sdk"
)

// A level says how bad a figure is.
type level int

const (
	fine level = iota
	warning
	critical
)

// thresholds judge a figure that is the worse the higher it is.
type thresholds struct {
	// setting names the number setting for a warning. With "_critical" it names the other, if there is one.
	setting string
	// slack is how far a figure must fall below a threshold that it has passed, so that one which
	// hovers there is one alert.
	slack float64
}

// mostCritical bounds what is remembered of subjects that went away while they were critical.
const mostCritical = 100

// judge returns the level of the figure behind the alert with this subject.
func (t thresholds) judge(server *sdk.Server, subject string, figure float64) level {
	var subjects []string
	name := t.setting + "_critical"
	server.Recall(name, &subjects)
	told, at := server.Alerting(subject), slices.Index(subjects, subject)
	switch {
	case t.reached(server, name, figure, told && at >= 0):
		if at < 0 {
			server.Keep(name, append(subjects[max(len(subjects)-mostCritical, 0):], subject))
		}
		return critical
	case at >= 0:
		server.Keep(name, slices.Delete(subjects, at, at+1))
	}
	if t.reached(server, t.setting, figure, told) {
		return warning
	}
	return fine
}

func (t thresholds) reached(server *sdk.Server, setting string, figure float64, passed bool) bool {
	threshold := server.NumberSetting(setting, math.Inf(1))
	if passed {
		threshold -= min(t.slack, threshold/2)
	}
	return figure >= threshold
}

// A wording is what an alert last said. It is said again until things have really changed, so the
// owner's message stays still, and the culprit is not looked for every minute.
type wording struct {
	// Trouble tells apart the things that one alert can be about.
	Trouble string        `json:"trouble"`
	Level   level         `json:"level"`
	Figure  float64       `json:"figure"`
	Time    time.Time     `json:"time"`
	Text    string        `json:"text"`
	Fix     *sdk.Proposal `json:"fix,omitempty"`
}

// outdates reports whether it differs from the last wording by a step of its figure, by an age, or in kind.
func (w wording) outdates(last wording, step float64, age time.Duration) bool {
	isOtherKind := w.Trouble != last.Trouble || w.Level != last.Level
	return isOtherKind || math.Abs(w.Figure-last.Figure) >= step || w.Time.Sub(last.Time).Abs() >= age
}

// tenths keeps a metric short.
func tenths(figure float64) float64 { return math.Round(figure*10) / 10 }
