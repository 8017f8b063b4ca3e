package wire

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The Warden keeps the daily cap, and the Worker counts what is spent.
const (
	Cap        Request[None, CostCap] = "cap"
	ProposeCap Request[CostCap, Step] = "cap.propose"

	Spent   Request[None, Spending] = "spent"
	TurnLog Request[None, TurnWeek] = "turns"
)

// Dollars are US dollars.
type Dollars float64

const (
	UsualCap Dollars = 1
	MaxCap   Dollars = 10_000
)

// String goes below cents only where they would hide the amount.
func (d Dollars) String() string {
	if 0 < d && d < 0.01 {
		return fmt.Sprintf("$%.4f", max(d, 0.0001))
	}
	return fmt.Sprintf("$%.2f", d)
}

// A CostCap is the most that models may cost in one of the owner's days.
type CostCap struct {
	Daily Dollars `json:"daily"`
}

// ParseCap reads a cap as people write it: 2, $2.50 or 2,50.
func ParseCap(text string) (CostCap, error) {
	text = strings.TrimSpace(strings.Trim(text, "$ "))
	if whole, fraction, _ := strings.Cut(text, ","); len(fraction) == 3 && strings.Trim(whole, "0") != "" {
		return CostCap{}, Errorf(Invalid, "the comma in %.20q could mark thousands or cents; write it like 1000 or 2.50", text)
	}
	number, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	limit := CostCap{Dollars(number)}
	return limit, limit.Check()
}

// Check refuses 0 too, which some would mean as no cap and others as no model.
func (c CostCap) Check() error {
	if 0 < c.Daily && c.Daily <= MaxCap {
		return nil
	}
	return Errorf(Invalid, "a daily cap is a number of dollars above 0 and up to %.0f, such as 2.50; to spend nothing, run \"aromba key --remove\"", MaxCap)
}

// Spending is what models have cost, by the Worker's own count.
type Spending struct {
	Today Dollars `json:"today"`
	Week  Dollars `json:"week"`
	Cap   Dollars `json:"cap"`
}

// String describes it to the owner.
func (s Spending) String() string {
	return fmt.Sprintf("The model has cost %v today, and the daily cap is %v.\nThe last seven days came to %v.", s.Today, s.Cap, s.Week)
}

// A TurnWeek has the turns of the last seven days, oldest first. Total includes any Earlier ones, which are too many to list.
type TurnWeek struct {
	Turns   []TurnLine `json:"turns"`
	Earlier int        `json:"earlier,omitempty"`
	Total   Dollars    `json:"total"`
}

// A TurnLine is what is logged of a turn. It never holds the question or the answer.
type TurnLine struct {
	Time time.Time `json:"time"`
	// Models has each that took part, and Steps counts the requests to them.
	Models []string   `json:"models"`
	Steps  int        `json:"steps"`
	Tools  []ToolLine `json:"tools"`
	// Product is set if the turn was for a job of that product's.
	Product string `json:"product,omitempty"`
	// End is "answered", "stopped", "failed", "test call" or [Unfinished].
	End string `json:"end"`

	// In tokens. Input includes Cached.
	Input  int     `json:"input_tokens"`
	Cached int     `json:"cached_tokens"`
	Output int     `json:"output_tokens"`
	Cost   Dollars `json:"cost"`
	// Estimated is set if a provider gave no counts, or a model's price is not known.
	Estimated bool `json:"estimated,omitempty"`
}

// Unfinished is the End of a turn that is under way, or was when the Worker ended.
const Unfinished = "unfinished"

// A ToolLine is one call of a tool. It has no Arguments if they could be the owner's words.
type ToolLine struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
}
