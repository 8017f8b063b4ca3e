package main

import (
	"fmt"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("memory_use", "Alerts when memory is nearly full, and when a program is killed for lack of it", time.Minute, watchMemory)
}

var memoryThresholds = thresholds{setting: "memory", slack: 5}

type memoryRecord struct {
	// ZFS is looked for once an hour.
	ZFS   bool       `json:"zfs,omitempty"`
	Hour  int64      `json:"hour"`
	Kills killRecord `json:"kills"`
	Said  wording    `json:"said,omitzero"`
}

func watchMemory(server *sdk.Server, record memoryRecord) (memoryRecord, error) {
	output, err := run(server, sdk.Filter{Pattern: `^(Mem|Swap|oom_kill )`}, "cat", "/proc/meminfo", "/proc/vmstat")
	if err != nil {
		return record, err
	}
	if hour := server.Now().Unix() / 3600; record.ZFS || record.Hour != hour {
		arc, err := run(server, sdk.Filter{Pattern: `^(size|c_min) `}, "cat", arcFile)
		output.Text += arc.Text
		record.ZFS, record.Hour = err == nil, hour
	}
	figures := kernelFigures(output.Text)
	m, err := memoryIn(figures)
	if err != nil {
		return record, err
	}
	used := m.usedPercent()
	server.Metric(sdk.Metric{Name: "memory", Value: tenths(used), Unit: "%"})
	if m.SwapTotal > 0 {
		server.Metric(sdk.Metric{Name: "swap", Value: tenths(usage{Used: m.SwapTotal - m.SwapFree, Free: m.SwapFree}.exact()), Unit: "%"})
	}
	record.Kills.tell(server, figures["oom_kill"])

	// The alert has no Subject, like the metric that is its chart.
	now := wording{Level: memoryThresholds.judge(server, "", used), Figure: used, Time: server.Now()}
	if now.Level == fine {
		record.Said = wording{}
		return record, nil
	}
	if now.outdates(record.Said, 5, time.Hour) {
		now.Text = m.shortage(server)
		record.Said = now
	}
	alert := sdk.Alert{Text: record.Said.Text, After: 5, Chart: "memory", Recovery: "There is enough free memory again."}
	if now.Level == critical {
		alert.Critical, alert.After = true, 2
	}
	server.Alert(alert)
	return record, nil
}

func (m memory) usedPercent() float64 {
	return usage{Used: m.Total - m.Available, Free: m.Available}.exact()
}

func (m memory) shortage(server *sdk.Server) string {
	text := fmt.Sprintf("Memory is %.0f%% full, and if it runs out Linux will kill a program.", m.usedPercent())
	if users, _ := processes(server, processesInput{By: "memory"}); len(users.Processes) > 0 {
		top := users.Processes[0]
		text += fmt.Sprintf(" The biggest is %s, with %s of the %s.", programOf(top.Command), phrase.Amount(top.MemoryBytes), phrase.Amount(m.Total))
	}
	return text
}

// programOf keeps enough of a command line to tell one script from another.
func programOf(command string) string {
	return `"` + phrase.Short(withoutFolder(command), 40) + `"`
}
