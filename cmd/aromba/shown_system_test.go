//go:build system

package main

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/testbed/shown"
)

// outside stands in, on the root's loopback, for Telegram, the models and every other site.
const outside = "127.0.0.1:8443"

// changes are all that is done to a line of the manual before it runs.
var changes = [][2]string{
	{`https://[\w.]*example\.com`, "https://" + outside},
	{`aromba key$|--provider \S+`, "$0 --url https://" + outside},
	{`--telegram\b`, "$0 --telegram-url https://" + outside},
	{`aromba install`, "$0 --skip packages"},
	{`aromba (app adopt|restore|uninstall)`, "$0 --yes"}, // these ask only a terminal
	{`sudo `, ""},
}

// answers are given on standard input. The first that fits is taken.
var answers = [][2]string{
	{`aromba pin`, "$PIN"},
	{`aromba pair`, "$BOT_TOKEN"},
	{`aromba (key|backup|restore|user add)`, "$KEY"},
	{`aromba (calendar add|heartbeat -$)`, "https://" + outside + "/work.ics"},
	{``, "yes\n$PIN"},
}

// elsewhere has the lines that cannot run here, by how they begin, and the test that runs their like.
var elsewhere = map[string]func(*testing.T){
	"aromba skill dev": TestDev,                                 // needs Go, and does not end
	"aromba resume":    TestSystemDecoysAndIntegrityOfAnInstall, // needs a Cut to end
	// These need a publisher's build, which brings whisper and updates.
	"aromba chat --voice": TestVoiceAssets,
	"aromba update":       TestSystemUpdateAndRollBackUnderSystemd,
	"aromba reports on":   TestSystemUpdateAndRollBackUnderSystemd,
}

// samples makes what the pages speak of, and the shop that one of them adopts.
const samples = `mkdir -p /srv/work /srv/reports /srv/backups /srv/app /srv/outside /opt/whisper.cpp/models /srv/shop/cache /srv/shop/uploads /srv/shop/logs
ln -s /usr/local/bin /srv/work/bin
touch -d '70 days ago' /srv/reports/old /srv/shop/cache/page /srv/outside/your-check
printf 'BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20270105T090000Z\nSUMMARY:Dentist\nEND:VEVENT\nEND:VCALENDAR\n' | tee /srv/work/days.ics > /srv/outside/work.ics
chmod +x /opt/whisper.cpp/whisper-cli; touch /opt/whisper.cpp/models/ggml-base.bin
aromba skill keygen; aromba skill pack /root/notes --output /root/packed
for suffix in '' .minisig; do cp /root/packed/*.aromba$suffix /srv/outside/slow-pages.aromba$suffix; done
echo 'server { listen 80; server_name old.test; location / { proxy_pass http://127.0.0.1:3000; } }' > /etc/nginx/sites-enabled/shop
systemctl enable --now shop; systemctl reload nginx`

// A block that is a whole file begins with its path, or is a chore.
var wholeFile = regexp.MustCompile(`\A# (/\S+)\n|\A#!.*\n# name: (\S+)`)

func TestSystemTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	telegram := faketelegram.New(t)
	host.openOutside(telegram)
	host.openAuthority("shop.example.com", "www.example.com", "admin.example.com")
	host.writeTheAppsPagesFolders()
	host.writeTelling("/srv/work", "work")
	host.Write("/etc/systemd/system/shop.service", "[Service]\nUser=www-data\nWorkingDirectory=/srv/shop\nEnvironment=PORT=3000\nExecStart=/usr/bin/python3 server.py\n[Install]\nWantedBy=multi-user.target\n")
	host.Write("/opt/whisper.cpp/whisper-cli", standInWhisper)
	host.Write("/root/notes/skill.toml", notesManifest)
	host.Shell(samples)

	// The guide to skills has its transcripts followed by TestSystemGuide.
	blocks := slices.DeleteFunc(shown.Manual(t), func(block shown.Sample) bool { return block.Page() == "docs/skills.md" && block.Language == "console" })
	for _, block := range blocks {
		if name := wholeFile.FindStringSubmatch(block.Text); name != nil && name[1] != "" {
			host.Write(name[1], block.Text)
		} else if name != nil {
			host.Write("/srv/work/"+name[2]+".sh", block.Text)
		}
	}
	// The page on installing ends by removing Aromba, so it comes last.
	rank := map[string]int{"README.md": -1, "docs/install.md": 1}
	slices.SortStableFunc(blocks, func(a, b shown.Sample) int { return rank[a.Page()] - rank[b.Page()] })

	secrets := strings.NewReplacer("$PIN", testbed.PIN, "$BOT_TOKEN", telegram.Token, "$KEY", "quince-jelly-on-toast", "$DATABASE_URL", "postgres://db/shop")
	earlier, left, ran := map[string]string{}, map[string]bool{}, 0
	for _, block := range blocks {
	lines:
		for _, line := range block.Lines(t) {
			if strings.HasPrefix(line, "cd ") || strings.HasPrefix(line, "export ") {
				earlier[block.Page()] += line + "\n"
			}
			if !shown.Runs(t, line, "aromba") {
				continue
			}
			for start := range elsewhere {
				if strings.HasPrefix(line, start) {
					left[start] = true
					continue lines
				}
			}
			input := answers[slices.IndexFunc(answers, func(answer [2]string) bool { return regexp.MustCompile(answer[0]).MatchString(line) })][1]
			for _, change := range changes {
				line = regexp.MustCompile(change[0]).ReplaceAllString(line, change[1])
			}
			script := "cd /srv/work; PATH=$PATH:" + testbed.Unpacked + "\n" + earlier[block.Page()] + secrets.Replace(line)
			if said, status := host.Try(secrets.Replace(input)+"\n", "bash", "-euo", "pipefail", "-c", script); status != 0 {
				t.Errorf("%s: %s ended with %d:\n%s", block.Where, line, status, said)
			}
			ran++
		}
	}
	if t.Log(ran, "lines ran"); ran == 0 || len(left) < len(elsewhere) {
		t.Errorf("%d lines ran, and of those that are left to other tests the manual has only %v", ran, left)
	}
}

// openOutside serves Telegram, three kinds of model, and the files of /srv/outside, with a certificate that the root trusts.
func (h appHost) openOutside(telegram http.Handler) {
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("All is well.") })
	h.t.Cleanup(model.Close)
	says := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, reply) }
	}
	sites := http.NewServeMux()
	sites.Handle("/{bot}/{method}", telegram)
	sites.Handle("/v1/chat/completions", model.Config.Handler)
	sites.Handle("/v1/messages", says(`{"type":"message","content":[{"type":"text","text":"OK"}]}`))
	sites.Handle("/api/chat", says(`{"message":{"content":"OK"},"done":true}`))
	sites.Handle("/", http.FileServer(http.Dir(h.Path("/srv/outside"))))
	server := &httptest.Server{Listener: h.Listen(outside), Config: &http.Server{Handler: sites}}
	server.StartTLS()
	h.t.Cleanup(func() { server.Config.Close() }) // Close would wait for Telegram's long poll
	h.Run(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), "tee", "--append", "/etc/ssl/certs/ca-certificates.crt")
}
