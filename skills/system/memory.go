package main

import (
	"errors"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// memory is in bytes. Available includes the caches that the kernel gives back on demand.
type memory struct {
	Total     int64 `json:"total"`
	Available int64 `json:"available"`
	SwapTotal int64 `json:"swap_total"`
	SwapFree  int64 `json:"swap_free"`
}

const arcFile = "/proc/spl/kstat/zfs/arcstats"

func readMemory(server *sdk.Server) (memory, error) {
	text, err := printed(server, "cat", "/proc/meminfo")
	if err != nil {
		return memory{}, err
	}
	arc, _ := printed(server, "cat", arcFile)
	return memoryIn(kernelFigures(text + arc))
}

// kernelFigures reads lines that begin with a name and end with a number, or with a number of kB.
func kernelFigures(text string) map[string]int64 {
	figures := map[string]int64{}
	for line := range strings.Lines(text) {
		line, inKibibytes := strings.CutSuffix(strings.TrimSpace(line), " kB")
		name, _, _ := strings.Cut(line, " ")
		if figure, err := strconv.ParseInt(line[strings.LastIndexByte(line, ' ')+1:], 10, 64); err == nil {
			if inKibibytes {
				figure *= 1024
			}
			figures[strings.TrimSuffix(name, ":")] = figure
		}
	}
	return figures
}

// memoryIn takes the figures of /proc/meminfo, and those of arcFile if there is one. ZFS gives back
// its cache too, down to a floor, but the kernel does not count on that.
func memoryIn(figures map[string]int64) (memory, error) {
	m := memory{figures["MemTotal"], figures["MemAvailable"], figures["SwapTotal"], figures["SwapFree"]}
	if _, known := figures["MemAvailable"]; !known || m.Total <= 0 {
		return memory{}, errors.New("/proc/meminfo does not give total and available memory")
	}
	m.Available = min(m.Available+max(figures["size"]-figures["c_min"], 0), m.Total)
	return m, nil
}

func (m memory) tell(p *phrase.Page) {
	p.Line("Memory %d%% used, %s of %s free", percent(m.Total-m.Available, m.Total), phrase.Size(m.Available), phrase.Size(m.Total))
	if m.SwapTotal > 0 {
		p.Line("Swap %d%% used, %s of %s free", percent(m.SwapTotal-m.SwapFree, m.SwapTotal), phrase.Size(m.SwapFree), phrase.Size(m.SwapTotal))
	}
}

func percent(part, whole int64) int64 { return (part*100 + whole/2) / whole }

func memoryCommand(server *sdk.Server, _ []string) (any, error) {
	m, err := readMemory(server)
	if err != nil {
		return nil, err
	}
	var p phrase.Page
	m.tell(&p)
	if m.SwapTotal == 0 {
		p.Line("No swap")
	}
	if users, err := processes(server, processesInput{By: "memory"}); err != nil {
		p.Paragraph("%v", err)
	} else {
		p.Paragraph("%v", users)
	}
	return p.String(), nil
}
