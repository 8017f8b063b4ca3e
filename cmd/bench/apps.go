package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"aromba/internal/testbed"
)

// "aromba app apply" of a changed app, against starting the same program and reloading nginx by hand.
func init() {
	for i, name := range []string{"app/apply", "app/apply with 100 apps"} {
		benchmarks = append(benchmarks, benchmark{name, "ms", func() (float64, float64, error) {
			var byHand time.Duration
			ours, _, err := asATest(func(t testing.TB) (ours time.Duration) {
				ours, byHand = applyApp(t, 100*i)
				return ours
			})()
			return 1000 * ours, 1000 * byHand.Seconds(), err
		}})
	}
}

// byHand waits for the program's answer, and for nginx's with the new port, as an owner's script would have to.
const byHand = `systemd-run -q --unit hand%[1]d --working-directory /srv/shop python3 -m http.server -b 127.0.0.1 %[1]d
until curl -sf -o /dev/null 127.0.0.1:%[1]d; do sleep 0.005; done
echo 'server { listen 80; server_name hand%[1]d.test; location / { proxy_pass http://127.0.0.1:%[1]d; } }' > /etc/nginx/sites-enabled/hand
nginx -t -q; systemctl reload nginx
until [ "$(curl -s -H 'Host: hand%[1]d.test' 127.0.0.1)" = shop ]; do sleep 0.005; done`

func applyApp(t testing.TB, others int) (ours, baseline time.Duration) {
	release, err := testbed.Built()
	testbed.Must(t, err)
	root := testbed.Boot(t, release, testbed.HostingPackages...).Bare()
	root.Install("")
	apply := func(name, command string, round int) {
		root.Write("/srv/"+name+"/app.toml", fmt.Sprintf("name = '%s'\nworkdir = '/srv/%[1]s'\ndomains = ['%[1]s.test']\ncommand = '%s'\nenv.ROUND = '%d'\n", name, command, round))
	}
	const server = "python3 -m http.server -b 127.0.0.1 $PORT"
	for other := range others {
		apply(fmt.Sprint("app", other), server, 0)
		root.Run("", "aromba", "app", "apply", "--no-cert", fmt.Sprint("/srv/app", other))
	}
	root.Write("/srv/shop/index.html", "shop")
	const rounds = 9
	var applies, hands []time.Duration
	timed := func(script string) time.Duration {
		began := time.Now()
		root.Shell(script)
		return time.Since(began)
	}
	for round := range rounds {
		apply("shop", server, round)
		applies = append(applies, timed("aromba app apply --no-cert /srv/shop"))
		hands = append(hands, timed(fmt.Sprintf(byHand, 8000+round)))
		root.Shell(fmt.Sprint("systemctl stop hand", 8000+round))
	}
	slices.Sort(applies)
	slices.Sort(hands)
	return applies[rounds/2], hands[rounds/2]
}
