package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// markup breaks out of text, of either kind of attribute, and of a textarea. As an address it is a script.
const markup = `javascript:alert(1)//"'></textarea></title></pre><img src=x onerror=alert(1)><script>alert(1)</script>`

// marked returns a value with markup in every string, and something in every list.
func marked[Data any](flag bool) (data Data) {
	var fill func(reflect.Value)
	fill = func(value reflect.Value) {
		switch value.Interface().(type) {
		case time.Time:
			value.Set(reflect.ValueOf(time.Now()))
			return
		case json.RawMessage:
			return
		}
		switch value.Kind() {
		case reflect.String:
			value.SetString(markup)
		case reflect.Bool:
			value.SetBool(flag)
		case reflect.Int, reflect.Int64:
			value.SetInt(1)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			fill(value.Index(0))
		case reflect.Struct:
			for _, field := range value.Fields() {
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(&data).Elem())
	return data
}

func mark[Arguments, Data any](b *bed, flag bool, request wire.Request[Arguments, Data]) {
	script(b, request, marked[Data](flag))
}

func TestMarkupStaysText(t *testing.T) {
	for _, flag := range []bool{false, true} {
		b := newBed(t)
		mark(b, flag, wire.Status)
		mark(b, flag, wire.Zone)
		mark(b, flag, wire.ShowApp)
		mark(b, flag, wire.AppLogs)
		mark(b, flag, wire.PlanApp)
		mark(b, flag, wire.AddFence)
		mark(b, flag, wire.ShowRun)
		mark(b, flag, wire.Runs)
		mark(b, flag, wire.LastRuns)
		mark(b, flag, wire.BrowseJournal)
		mark(b, flag, wire.Skills)
		mark(b, flag, wire.ShowSkill)
		mark(b, flag, wire.Chores)
		mark(b, flag, wire.DescribeFences)
		mark(b, flag, wire.Hosts)
		mark(b, flag, wire.LastIntegrity)
		health, turns := marked[wire.Health](flag), marked[wire.TurnPage](flag)
		health.Away, turns.Away, health.Trends[0].Metric = false, false, "disk"
		script(b, wire.ShowHealth, health)
		script(b, wire.ShowTurns, turns)
		script(b, wire.Apps, []wire.App{marked[wire.App](flag), {Name: markup, State: wire.AppFailing, Addresses: []string{markup}}})
		script(b, wire.FindApp, wire.App{Name: markup, AtTerminal: flag})
		script(b, wire.PolicyText, []byte(markup))
		script(b, wire.RestartApp, errors.New(markup+"\n"+markup))
		testbed.Write(t, b.home.AppManifests(), "shop.toml", markup)

		shown := map[string]string{"a fence": b.outcome("/trust/fences", "path", markup), "a failure": b.outcome("/apps/shop/restart"),
			"a new app": b.visit(422, "/apps", "text", markup), "a search": b.visit(200, "/activity?words=%22%3E%3Cimg+src=x+onerror=alert(1)%3E")}
		for _, path := range b.pages {
			if !slices.Contains([]string{"/apps/shop/lines", "/progress", "/apps/_new", "/activity/dashboard"}, path) {
				shown[path] = b.visit(200, path)
			}
		}
		for name, page := range shown {
			document, err := html.Parse(strings.NewReader(page))
			testbed.Must(t, err)
			isText := false
			for node := range document.Descendants() {
				isText = isText || node.Type == html.TextNode && strings.Contains(node.Data, "<img src=x")
				if node.Type == html.ElementNode && (node.Data == "script" || node.Data == "style") {
					t.Errorf("%s has a %s", name, node.Data)
				}
				for _, attribute := range node.Attr {
					if strings.HasPrefix(attribute.Key, "on") || attribute.Key == "style" || attribute.Key == "href" && strings.HasPrefix(attribute.Val, "javascript:") {
						t.Errorf("%s has a %s with %s=%q", name, node.Data, attribute.Key, attribute.Val)
					}
				}
			}
			if !isText {
				t.Errorf("%s does not show the markup:\n%s", name, page)
			}
		}
	}
}

func TestEmptyPagesSayWhatComesNext(t *testing.T) {
	b := newBed(t)
	script(b, wire.FindApp, wire.App{Name: "shop", State: wire.AppDraft})
	script(b, wire.AppLogs, wire.Errorf(wire.Missing, "not applied"))
	for _, path := range b.pages {
		b.visit(200, path)
	}
	script(b, wire.FindApp, wire.Errorf(wire.Missing, "there is no app named absent"))
	for path, advice := range map[string]string{"/": "aromba skill on system", "/apps": "aromba app adopt", "/activity": "keeps 30 days",
		"/activity/assistant": "aromba key", "/skills": "aromba chore add", "/trust": "Nothing is fenced"} {
		testbed.Has(t, b.visit(200, path), advice)
	}
	for isolated, badge := range map[bool]string{true: `good">on`, false: `bad">none`} {
		script(b, wire.Status, wire.WardenStatus{Isolated: isolated})
		testbed.Has(t, b.visit(200, "/trust"), `Isolation<dd><span class="badge `+badge)
	}
	testbed.Has(t, b.visit(404, "/apps/absent/log"), "no app named")
	script(b, wire.ShowDashboard, wire.Dashboard{Private: true})
	if page := b.visit(200, "/apps"); !strings.Contains(page, "aromba install") || strings.Contains(page, "New app") {
		t.Errorf("a private instance offers what it will refuse:\n%s", page)
	}
}

func TestAChangeThatHasEndedIsOneLine(t *testing.T) {
	b := newBed(t)
	script(b, wire.BrowseJournal, wire.JournalPage{Lines: []wire.JournalLine{{Action: "app.stop.begin", Result: "ok"}, {Action: "app.apply", Result: "ok"}, {Action: "app.apply.begin", Result: "ok"}}})
	testbed.Has(t, b.visit(200, "/activity"), "app.stop.begin", "app.apply")
	testbed.HasNot(t, b.visit(200, "/activity"), "app.apply.begin")
	testbed.Has(t, b.visit(200, "/activity?show=all"), "app.apply.begin")
}

func TestPagesWhileAProcessIsAway(t *testing.T) {
	b := newBed(t)
	script(b, wire.ShowHealth, wire.Health{Away: true})
	script(b, wire.ShowTurns, wire.TurnPage{Away: true})
	for _, path := range []string{"/", "/activity/assistant"} {
		page := b.visit(200, path)
		testbed.Has(t, page, "The Worker is away")
		testbed.HasNot(t, page, "All is well", "$0.00")
	}
	b = newBed(t)
	testbed.Must(t, os.Remove(b.home.WardenForDashboard()))
	for _, path := range b.pages {
		if path != "/progress" && path != "/apps/shop/lines" {
			testbed.Has(t, b.visit(503, path), "The Warden is away")
		}
	}
}

func TestTheLongestListsFitAPage(t *testing.T) {
	b := newBed(t)
	long := strings.Repeat("a long text ", 10)
	app := wire.App{Name: "shop", State: wire.AppRunning, Addresses: slices.Repeat([]string{"https://shop.example.com"}, 20), Certified: time.Now()}
	script(b, wire.Apps, slices.Repeat([]wire.App{app}, wire.MaxApps))
	script(b, wire.ShowApp, wire.AppDetail{App: app, Names: slices.Repeat([]string{long}, 200), History: slices.Repeat([]wire.AppEvent{{Fault: long}}, 200)})
	script(b, wire.AppLogs, wire.AppLog{Lines: slices.Repeat([]wire.AppLogLine{{Text: strings.Repeat(`"<`, 2<<10)}}, logLines)})
	script(b, wire.PlanApp, wire.AppPlan{Difference: strings.Repeat("+"+long+"\n-"+long+"\n", 1000)})
	script(b, wire.Skills, slices.Repeat([]wire.Skill{{Summary: long}}, 200))
	script(b, wire.Chores, slices.Repeat([]wire.Chore{{Summary: long, Touches: []string{long}}}, 500))
	script(b, wire.DescribeFences, append(slices.Repeat([]wire.Fenced{{Path: long}}, 4999), wire.Fenced{Path: "/the/last"}))
	for _, path := range b.pages {
		if size := len(b.visit(200, path)); size > 100_000 {
			t.Errorf("%s has %d bytes", path, size)
		}
	}
	testbed.Has(t, b.visit(200, "/trust"), `href="/trust?fences=25#fences"`)
	testbed.Has(t, b.visit(200, "/trust?fences=4975"), "/the/last", "4,976 to 5,000 of 5,000")
}

func TestALineBreaksOnlyWhereNothingWasMeasured(t *testing.T) {
	peaks := []float64{-1, 10, -1, 20.25, -1, -1, -1, 1e300}
	for width, want := range map[time.Duration]string{time.Minute: "M1 90 3 79.7 7 0h0", 10 * time.Minute: "M1 90 3 79.7h0M7 0h0", time.Hour: "M1 90h0M3 79.7h0M7 0h0"} {
		if drawn := lineOf(wire.Trend{Peaks: peaks}, wire.Range{Width: width}); drawn.Path != want || drawn.Peak != 100 {
			t.Errorf("columns of %s give %+v", width, drawn)
		}
	}
}

func TestContrastMeetsAA(t *testing.T) {
	sheet, err := embedded.ReadFile("assets/style.css")
	testbed.Must(t, err)
	palette := regexp.MustCompile(`--([\w-]+): light-dark\(#(\w{6}), #(\w{6})\);`)
	if stray := regexp.MustCompile(`[ (]#[0-9a-f]{3,8}\b|rgb|hsl`).Find(palette.ReplaceAll(sheet, nil)); stray != nil {
		t.Errorf("%s is not of the palette", stray)
	}
	luminances := map[string][2]float64{}
	for _, found := range palette.FindAllStringSubmatch(string(sheet), -1) {
		luminances[found[1]] = [2]float64{luminance(found[2]), luminance(found[3])}
	}
	const text, drawing = 4.5, 3
	check := func(least float64, fronts, backs string) {
		for front := range strings.FieldsSeq(fronts) {
			for back := range strings.FieldsSeq(backs) {
				for i, scheme := range []string{"light", "dark"} {
					a, b := luminances[front][i], luminances[back][i]
					if ratio := (max(a, b) + 0.05) / (min(a, b) + 0.05); ratio < least || a*b == 0 {
						t.Errorf("in the %s, %s on %s has %.2f", scheme, front, back, ratio)
					}
				}
			}
		}
	}
	check(text, "text soft accent good warn bad", "page card well")
	check(text, "on-accent", "accent")
	check(drawing, "edge line-0 line-1 line-2 line-3", "page card")
	for _, tone := range []string{"good", "warn", "bad"} {
		check(text, tone, fmt.Sprint(tone, "-well"))
	}
}

// luminance is as WCAG 2 defines it.
func luminance(colour string) (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		level, _ := strconv.ParseUint(colour[2*i:2*i+2], 16, 8)
		if share := float64(level) / 255; share <= 0.04045 {
			sum += weight * share / 12.92
		} else {
			sum += weight * math.Pow((share+0.055)/1.055, 2.4)
		}
	}
	return sum
}
