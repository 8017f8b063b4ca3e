package main

import (
	"fmt"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

var badCertificates = crowd{subject: "many certificates", text: "The certificates of %d sites are bad or running out: %s.",
	recovery: "Those sites have good certificates again.", fix: fix("renew-certificates")}

// A servedCertificate is the one that a site showed last.
type servedCertificate struct {
	Begins  time.Time `json:"begins"`
	Expires time.Time `json:"expires"`
	Fault   string    `json:"fault,omitempty"`
	// WasGood is set once the site has shown one without a fault.
	WasGood bool `json:"was_good,omitempty"`
	Told    bool `json:"told,omitempty"`
}

func (c *servedCertificate) update(shown sdk.Certificate) {
	c.Begins, c.Expires, c.Fault = shown.Begins, shown.Expires, shown.Fault
	c.WasGood = c.WasGood || shown.Fault == ""
}

func checkCertificates(server *sdk.Server, sites []site) {
	var troubles, misnamed []trouble
	for i := range sites {
		certificate, name := &sites[i].Certificate, sites[i].name()
		switch alert, bad := sites[i].certificateAlert(server); {
		case !bad:
		case !alert.Once:
			troubles = append(troubles, trouble{name, alert})
		case !certificate.Told:
			misnamed = append(misnamed, trouble{name, alert})
			certificate.Told = true
		}
	}
	badCertificates.raise(server, troubles)
	crowd{subject: "many misnamed", text: "%d sites show a certificate for another name: %s."}.raise(server, misnamed)
}

func (s site) certificateAlert(server *sdk.Server) (alert sdk.Alert, bad bool) {
	const warned = "so browsers warn its visitors away."
	certificate, name := s.Certificate, s.name()
	alert = sdk.Alert{Subject: "certificate " + s.URL, Critical: true, After: 1, Fix: badCertificates.fix,
		Recovery: "The site " + name + " has a good certificate again."}
	expires := certificate.Expires.In(server.Now().Location())
	switch left := expires.Sub(server.Now()); {
	case certificate.Expires.IsZero():
	case left <= 0:
		alert.Text = fmt.Sprintf("The certificate of %s expired on %s, %s", name, expires.Format("2 Jan 2006"), warned)
	case certificate.Fault == "misnamed":
		alert.Text, alert.Fix = fmt.Sprintf("The site %s shows a certificate for another name, %s", name, warned), nil
		// Behind a CDN, a site may always have had it, and come to no harm.
		if !certificate.WasGood {
			alert = sdk.Alert{Subject: alert.Subject, Text: alert.Text, Once: true}
		}
	case certificate.Fault == "untrusted" && certificate.WasGood:
		alert.Text, alert.Fix = fmt.Sprintf("The certificate of %s is no longer from a trusted issuer or lacks part of its chain, %s", name, warned), nil
	case left <= certificate.notice(server, "certificate_days", 4):
		alert.Critical = left <= certificate.notice(server, "certificate_days_critical", 8)
		alert.Text = fmt.Sprintf("The certificate of %s runs out in %s, on %s. Its renewal has not worked, or the web server has not loaded the new one.",
			name, phrase.Span(left), expires.Format("2 Jan"))
	}
	return alert, alert.Text != ""
}

// notice is how long before its end to speak up. Certificates are renewed with a third of their
// life left or more, so a short-lived one is late only in a smaller share of it.
func (c servedCertificate) notice(server *sdk.Server, setting string, share time.Duration) time.Duration {
	return min(time.Duration(server.NumberSetting(setting, 0)*float64(day)), c.Expires.Sub(c.Begins)/share)
}
