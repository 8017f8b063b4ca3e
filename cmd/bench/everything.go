package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"testing"
	"time"
)

// Every command, tool, watcher, chore and page, on a usual server and on one ten times as large. A figure is the median
// time that the owner waits. What took most processor time, which a busy machine hardly changes, is logged at the end.
func init() {
	var results map[string]result
	once := sync.OnceValue(func() error {
		_, _, err := asATest(func(t testing.TB) time.Duration {
			results = timeEverything(t)
			return 0
		})()
		return err
	})
	for _, r := range everything() {
		for _, scale := range scales {
			benchmarks = append(benchmarks, benchmark{r.name(scale), "ms", func() (float64, float64, error) {
				err := once()
				result := results[r.name(scale)]
				return milliseconds(result.ours.waited), milliseconds(result.plain.waited), cmp.Or(err, result.err)
			}})
		}
	}
}

var scales = []int{1, 10}

func (r row) name(scale int) string {
	return fmt.Sprintf("everything/%s/%s (x%d)", r.kind.name, r.run, scale)
}

// A cost has the processor time of the whole server, so that of systemd, nginx and Docker too.
type cost struct{ waited, processor time.Duration }

type result struct {
	ours, plain cost
	err         error
}

func timeEverything(t testing.TB) map[string]result {
	results := map[string]result{}
	for _, scale := range scales {
		asked := slices.DeleteFunc(everything(), func(r row) bool {
			return !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == r.name(scale) })
		})
		if len(asked) == 0 {
			continue
		}
		s := visit(t, buildServer(t, scale), scale)
		s.checkRows()
		for _, r := range asked {
			result := s.timeRow(r)
			results[r.name(scale)] = result
			if result.err != nil {
				log.Printf("%s: %v", r.name(scale), result.err)
			}
		}
		s.Shell("systemctl stop aromba-warden") // or its watchers would share the processor with the next
	}
	rank(results)
	return results
}

// timeRow lets the sides take turns, five times or for as long as is patient. A first turn warms up, unless it is the only one.
func (s *server) timeRow(r row) result {
	const patient = 250 * time.Millisecond
	var ours, plain []cost
	for began := time.Now(); len(ours) < 6 && (len(ours) == 0 || time.Since(began) < patient); {
		_, beforeError := s.shell(r.before)
		ourCost, ourError := s.measure(func() error { return r.kind.use(s, r) })
		_, afterError := s.shell(r.after)
		plainCost, plainError := s.measure(func() error { _, err := s.shell(r.plain); return err })
		if err := errors.Join(beforeError, ourError, afterError, plainError); err != nil {
			return result{err: err}
		} else if r.plain == "" {
			plainCost = cost{}
		}
		if ours, plain = append(ours, ourCost), append(plain, plainCost); len(ours) == 1 && time.Since(began) < 3*patient {
			began = time.Now()
		}
	}
	return result{ours: typical(ours), plain: typical(plain)}
}

func (s *server) measure(work func() error) (cost, error) {
	used, began := s.processorTime(), time.Now()
	err := work()
	return cost{time.Since(began), s.processorTime() - used}, err
}

func typical(costs []cost) cost {
	var waited, processor []float64
	for _, c := range costs[min(1, len(costs)-1):] {
		waited, processor = append(waited, float64(c.waited)), append(processor, float64(c.processor))
	}
	return cost{time.Duration(middle(waited)), time.Duration(middle(processor))}
}

// rank logs the rows that are furthest from their baseline on the large server, and those that grew most beyond it.
func rank(results map[string]result) {
	beyond := func(r row, scale int) time.Duration {
		return results[r.name(scale)].ours.processor - results[r.name(scale)].plain.processor
	}
	for _, order := range []struct {
		title string
		by    func(row) time.Duration
	}{
		{"furthest from the baseline", func(r row) time.Duration { return beyond(r, 10) }},
		{"grown most beyond the baseline", func(r row) time.Duration { return beyond(r, 10) - beyond(r, 1) }},
	} {
		rows := slices.DeleteFunc(everything(), func(r row) bool { return results[r.name(10)].ours == cost{} })
		slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(order.by(b), order.by(a)) })
		log.Printf("Processor time in ms, ours (and the baseline's) at each size, %s:", order.title)
		for _, r := range rows[:min(len(rows), 15)] {
			usual, large := results[r.name(1)], results[r.name(10)]
			log.Printf("%7.0f (%4.0f) %7.0f (%4.0f)  %s %s", milliseconds(usual.ours.processor), milliseconds(usual.plain.processor),
				milliseconds(large.ours.processor), milliseconds(large.plain.processor), r.kind.name, r.run)
		}
	}
}
