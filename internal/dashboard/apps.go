package dashboard

import (
	"cmp"
	"context"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const (
	appsPerPage   = 100
	eventsPerPage = 10
	// A page begins with so many of a log's lines, if they fit in its bytes.
	logLines, logBytes = 100, 40 << 10
)

func (v *view) apps() {
	var apps, routers []wire.App
	for _, app := range ask(v, wire.Apps, wire.None{}) {
		if len(app.Routed) > 0 {
			routers = append(routers, app)
		} else {
			apps = append(apps, app)
		}
	}
	v.draw("apps", "Apps", facts{"Apps": partOf(v, "apps", appsPerPage, apps), "Routers": partOf(v, "routers", appsPerPage/5, routers),
		"Private": ask(v, wire.ShowDashboard, wire.None{}).Private})
}

func (v *view) appPath() string { return "/apps/" + url.PathEscape(v.name()) }

func (v *view) listed(name string) wire.App { return ask(v, wire.FindApp, wire.AppName{Name: name}) }

// drawApp draws one of an app's tabs.
func (v *view) drawApp(name string, app wire.App, file manifestFile, given facts) {
	path := v.appPath()
	tabs := v.tabs("Summary", path, "Log", path+"/log", "Manifest", path+"/manifest", "Plan", path+"/plan")
	locked := isLocked(app, file)
	if locked && file.Text == "" {
		tabs = tabs[:2]
	} else if locked {
		tabs = tabs[:3]
	}
	maps.Copy(given, facts{"App": app, "Path": path, "Tabs": tabs, "Locked": locked, "File": file})
	v.draw(name, app.Name, given)
}

func (v *view) app() {
	detail := ask(v, wire.ShowApp, wire.AppName{Name: v.name()})
	v.drawApp("app", detail.App, v.readManifest(v.name()), facts{"Back": detail.Back, "Secrets": partOf(v, "secrets", 40, detail.Names),
		"History": partOf(v, "history", eventsPerPage, detail.History)})
}

// A logLine is as the page and the script show it.
type logLine struct {
	Time string `json:"time"`
	From string `json:"from"`
	Text string `json:"text"`
}

// lines returns the newest that fit, after the place in the query.
func (v *view) lines() facts {
	ownOnly := v.query("only") == "own"
	log := ask(v, wire.AppLogs, wire.AppLogWish{Name: v.name(), Lines: logLines, After: v.query("after"), OwnOnly: ownOnly})
	zone := v.zone()
	lines, room := []logLine{}, logBytes
	for _, line := range slices.Backward(log.Lines) {
		room -= len(html.EscapeString(line.Text))
		if room >= 0 {
			lines = append(lines, logLine{line.Time.In(zone).Format("2 Jan 15:04:05"), cut(30, line.From), line.Text})
		}
	}
	slices.Reverse(lines)
	return facts{"lines": lines, "next": log.Next, "ownOnly": ownOnly, "skipped": room < 0 || len(log.Lines) == logLines}
}

func (v *view) appLines() { v.answer(v.lines()) }

func (v *view) appLog() {
	app, log := v.listed(v.name()), v.lines()
	if app.State == wire.AppDraft { // it has a log only if its first start has failed
		v.fault = nil
	}
	v.drawApp("log", app, v.readManifest(v.name()), log)
}

func changeApp[Arguments any](v *view, subject, page string, request wire.Request[Arguments, wire.AppStep], arguments Arguments) {
	v.change(subject, page, func(ctx context.Context) (wire.AppStep, error) { return request.Send(ctx, v.warden, arguments) })
}

// command is the handler of a change that takes only an app's name.
func command(request wire.Request[wire.AppName, wire.AppStep]) func(*view) {
	return func(v *view) { changeApp(v, v.name(), v.appPath(), request, wire.AppName{Name: v.name()}) }
}

// bringIn is the handler of a change that is good only for the manifest that its page was drawn from.
func bringIn(request wire.Request[wire.AppChange, wire.AppStep]) func(*view) {
	return func(v *view) {
		wish := wire.AppChange{Name: v.name(), Digest: cmp.Or(v.posted("digest"), "none"), Ref: strings.TrimSpace(v.posted("ref"))}
		changeApp(v, strings.TrimSpace(wish.Name+" "+wish.Ref), v.appPath(), request, wish)
	}
}

func (v *view) removeApp() {
	changeApp(v, v.name(), "/apps", wire.RemoveApp, wire.AppName{Name: v.name()})
}

// The history gets no secret's name, since a value may have been typed in its place.
func (v *view) setSecret() {
	wish := wire.AppSecretWish{Name: v.name(), Key: strings.TrimSpace(v.posted("key")), Value: v.posted("value")}
	changeApp(v, v.name(), v.appPath(), wire.AppSecret, wish)
}

func (v *view) removeSecret() {
	changeApp(v, v.name(), v.appPath(), wire.AppSecret, wire.AppSecretWish{Name: v.name(), Key: v.posted("key"), Remove: true})
}
