// The system skill answers everyday questions about a server: its disks, memory, processes,
// ports, services, containers, logs and files. docs/system.md is its manual.
package main

import (
	"errors"
	"strings"

	"aromba/sdk"
)

// Every word of a tool's summary and schema is sent to the model with every question.
// So they say only what a name does not, and the refusal of a wrong argument teaches the rest.
func init() {
	sdk.Tool("diagnose", "Call first: what is wrong, and why", diagnose)
	sdk.Tool("status", "Load, memory, uptime", status)
	sdk.Tool("disk", "Space, inodes", disk)
	sdk.Tool("biggest", "Biggest folders and files", biggest)
	sdk.Tool("processes", "Top processes", plainly(processes))
	sdk.Tool("ports", "Who listens", plainly(ports))
	sdk.Tool("units", "systemd units, or one's state and log", plainly(units))
	sdk.Tool("containers", "Docker", plainly(containers))
	sdk.Tool("logs", "Newest log lines", plainly(logs))
	sdk.Tool("files", "List a folder", files)
	sdk.Tool("read", "Read a text file", read)
	sdk.Tool("search", "Find text in files", search)

	command("status", "", "The machine at a glance", statusCommand,
		"status health overview uptime load slow host machine server reboot")
	command("diagnose", "", "What is wrong, and why", diagnoseCommand,
		"diagnose why broken trouble problem")
	command("disk", "[FOLDER]", "Free space, or what is biggest in a folder", diskCommand,
		"disk space full storage inode big large drive room")
	command("memory", "", "Memory, and what uses most of it", memoryCommand,
		"memory ram swap oom leak")
	command("top", "[NAME]", "The busiest processes", topCommand,
		"cpu process busy slow load hog")
	command("ports", "[PORT]", "What is listening on the network", portsCommand,
		"port listen socket network exposed")
	command("services", "[NAME]", "Failed and running services, or one of them", servicesCommand,
		"service unit systemd daemon fail crash running down")
	command("containers", "", "Docker's containers", containersCommand,
		"container docker compose")
	command("logs", "[UNIT|CONTAINER|FILE] [1h] [words]", "The newest log lines", logsCommand,
		"log error journal happen wrong crash warning")
	command("show", "PATH", "A text file or a folder", showCommand,
		"file folder director conf setting")
	command("search", "WORDS [FOLDER]", "Find text in /etc or another folder", searchCommand,
		"search find grep mention")
}

func main() { sdk.Main() }

func command(name, usage, summary string, run func(*sdk.Server, []string) (any, error), topics string) {
	sdk.Command(sdk.Chat{Name: name, Usage: usage, Summary: summary, Topics: strings.Fields(topics)}, plainly(run))
}

// plainly makes "Docker is not installed here" an answer and not a failure.
func plainly[Input, Result any](run func(*sdk.Server, Input) (Result, error)) func(*sdk.Server, Input) (any, error) {
	return func(server *sdk.Server, input Input) (any, error) {
		result, err := run(server, input)
		if reason, ok := errors.AsType[unavailable](err); ok {
			return absence{reason}, nil
		}
		return result, err
	}
}

type absence struct {
	Unavailable unavailable `json:"unavailable"`
}

func (a absence) String() string { return string(a.Unavailable) }
