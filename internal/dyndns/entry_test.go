package dyndns

import (
	"testing"

	"aromba/internal/testbed"
)

func TestNoValueBecomesASettingOfItsOwn(t *testing.T) {
	good := Entry{Domain: "Shop.example.co.uk.", Provider: Cloudflare, Server: "a.test", Login: "a@b.test", Zone: "example.co.uk", Finder: "https://b.test/ip", Token: "abc"}
	text, err := good.configuration()
	testbed.Must(t, err)
	testbed.Has(t, text, "ssl=yes\n", "zone='example.co.uk'\n", "password='abc'\nshop.example.co.uk\n")
	for _, bad := range []string{"\npostscript=a", "',postscript='a", " a", "#a", `\`, "=a", ",a", "&a"} {
		for i := range 7 {
			entry := good
			*[]*string{&entry.Domain, &entry.Provider, &entry.Server, &entry.Login, &entry.Zone, &entry.Finder, &entry.Token}[i] += bad
			if text, err := entry.configuration(); err == nil {
				t.Errorf("this was written:\n%s", text)
			}
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	for want, entry := range map[string]Entry{
		"--provider":           {Domain: "a.test"},
		"--server and --login": {Domain: "a.test", Provider: DynDNS2},
		"CNAME":                {Domain: "a.test", Provider: DuckDNS},
		"not in the zone":      {Domain: "ab.test", Provider: Cloudflare, Zone: "b.test"},
		"https://":             {Domain: "a.duckdns.org", Finder: "http://a.test"},
		"token is empty":       {Domain: "a.duckdns.org"},
	} {
		if _, err := entry.configuration(); err == nil {
			t.Errorf("%+v passed", entry)
		} else {
			testbed.Has(t, err.Error(), want)
		}
	}
}
