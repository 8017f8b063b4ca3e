package release_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func versions(choice release.Choice) (both [2]string) {
	for i, chosen := range []*release.Release{choice.Patch, choice.Ask} {
		if chosen != nil {
			both[i] = chosen.Version
		}
	}
	return both
}

func TestChoice(t *testing.T) {
	manifest := manifestOf(1, "2.0.0", "1.3.0", "1.2.10", "1.2.9", "1.2.1", "1.1.20")
	later := start.Add(9 * day)
	halted, first := release.Stage{Percent: 100, Since: start, Pace: release.Halted}, release.Stage{Percent: 1, Since: start, Pace: release.Watched}
	for name, c := range map[string]struct {
		server  release.Server
		rollout release.Rollout
		want    [2]string
	}{
		"a patch, and a question": {release.Server{Version: "1.2.2"}, nil, [2]string{"1.2.10", "2.0.0"}},
		"a minor version asks":    {release.Server{Version: "1.2.10"}, release.Rollout{"2.0.0": halted}, [2]string{"", "1.3.0"}},
		"nothing older":           {release.Server{Version: "2.0.1"}, nil, [2]string{}},
		"not its own":             {release.Server{Version: "2.0.0"}, nil, [2]string{}},
		"not one rolled back":     {release.Server{Version: "1.2.2", RolledBack: []string{"1.2.10", "2.0.0"}}, nil, [2]string{"1.2.9", "1.3.0"}},
		"not yet reached":         {release.Server{Version: "1.2.2"}, release.Rollout{"1.2.10": first}, [2]string{"1.2.9", "2.0.0"}},
		"the owner need not wait": {release.Server{Version: "1.2.2", Eager: true}, release.Rollout{"1.2.10": first, "2.0.0": halted}, [2]string{"1.2.10", "1.3.0"}},
		"a build with no version": {release.Server{Version: "devel"}, nil, [2]string{}},
	} {
		if got := versions(c.server.Choose(manifest, c.rollout, later)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoRolloutOffersWhatTheManifestDoesNot(t *testing.T) {
	listed := []string{"2.0.0", "1.2.4", "1.2.3", "1.2.2", "1.1.9"}
	manifest, any := manifestOf(1, listed...), rapid.SampledFrom(append([]string{"1.2.5", "3.0.0"}, listed...))
	stage := rapid.Custom(func(t *rapid.T) release.Stage {
		return release.Stage{Percent: rapid.SampledFrom(release.Percents).Draw(t, "percent"), Since: start.Add(time.Duration(rapid.Int64().Draw(t, "since"))),
			Pace: rapid.SampledFrom([]release.Pace{release.Timed, release.Watched, release.Halted}).Draw(t, "pace")}
	})
	rapid.Check(t, func(t *rapid.T) {
		server := release.Server{Version: any.Draw(t, "version"), Install: rapid.String().Draw(t, "install"), RolledBack: rapid.SliceOf(any).Draw(t, "rolled back")}
		for i, chosen := range versions(server.Choose(manifest, rapid.MapOf(any, stage).Draw(t, "rollout"), start)) {
			if chosen != "" && (!slices.Contains(listed, chosen) || chosen <= server.Version || slices.Contains(server.RolledBack, chosen) || (chosen[:3] == server.Version[:3]) != (i == 0)) {
				t.Fatalf("%+v chose %s", server, chosen)
			}
		}
	})
}

func TestAPlainWebServerRollsOutByTime(t *testing.T) {
	manifest := manifestOf(1, "1.1.1", "1.0.1")
	reached := func(from string, after time.Duration) (installs []int) {
		for install := range 5000 {
			if (release.Server{Version: from, Install: fmt.Sprint(install)}).Choose(manifest, nil, start.Add(after)).Patch != nil {
				installs = append(installs, install)
			}
		}
		return installs
	}
	for after, want := range map[time.Duration][2]int{-day: {30, 70}, day - 1: {30, 70}, day: {440, 560}, 2*day - 1: {440, 560}, 2 * day: {5000, 5000}} {
		if got := len(reached("1.0.0", after)); got < want[0] || got > want[1] {
			t.Errorf("after %s it has reached %d servers; want %v", after, got, want)
		}
	}
	if slices.Equal(reached("1.0.0", 0), reached("1.1.0", 0)) {
		t.Error("the same servers go first each time")
	}
}

func TestParseRollout(t *testing.T) {
	const line = "1.2.3 10% 2030-03-01T12:00:00Z halted\n"
	rollout, err := release.ParseRollout([]byte("\ufeff\r\n  " + strings.ReplaceAll(line, "\n", " \r\n\r\n")))
	if string(rollout.Text()) != line {
		t.Errorf("got %q, %v", rollout.Text(), err)
	}
	for _, text := range []string{"<html>Not found</html>", line + line, strings.Replace(line, "10%", "50%", 1), strings.Replace(line, "halted", "Halted", 1), line[:20]} {
		_, err := release.ParseRollout([]byte(text))
		expectRefusal(t, err, "not a release's one stage")
	}
	_, err = release.ParseRollout([]byte(strings.Repeat("\n", release.MaxText+1)))
	expectRefusal(t, err, "over the limit")
}

var aReport = release.Report{Step: wire.Cut, Trigger: "decoy", Version: "1.2.3", Install: strings.Repeat("0f", 16)}

func TestAReportHoldsFourFields(t *testing.T) {
	want := `{"step":3,"trigger":"decoy","version":"1.2.3","install":"` + aReport.Install + `"}`
	body, err := aReport.Encode()
	if testbed.Must(t, err); string(body) != want {
		t.Errorf("got %s", body)
	}
	if report, err := release.ParseReport(body); report != aReport {
		t.Errorf("read back %+v, %v", report, err)
	}
	for _, change := range [][2]string{{"}", `,"host":"web1"}`}, {"decoy", "/root/.aws/credentials"}, {"decoy", "203.0.113.7"}, {`"step":3,`, ""},
		{":3", ":9"}, {"1.2.3", "web1"}, {"0f0f", "web1"}, {"}", "}" + strings.Repeat(" ", release.MaxReport)}} {
		_, err := release.ParseReport([]byte(strings.Replace(want, change[0], change[1], 1)))
		expectRefusal(t, err, "not a report")
	}
	telling := aReport
	telling.Trigger = "opened /root/.aws/credentials"
	_, err = telling.Encode()
	expectRefusal(t, err, "not a report")
}
