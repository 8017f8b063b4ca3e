package hosting

import (
	"fmt"
	"sync"
	"time"
)

func (w *work) step(format string, values ...any) {
	doing := fmt.Sprintf(format, values...)
	w.mutex.Lock()
	w.doing[w.name] = doing
	w.mutex.Unlock()
	w.Progress(doing)
}

func (w *work) note(format string, values ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, values...))
}

// keepTelling repeats the latest progress until it is ended. Only a telling that fails shows that
// the terminal has gone, and a process or a build may be silent for minutes.
func (w *work) keepTelling() (end func()) {
	var mutex sync.Mutex
	var repeating sync.WaitGroup
	tell, latest, ended := w.Progress, "Checking", make(chan struct{})
	w.Progress = func(how string) {
		mutex.Lock()
		defer mutex.Unlock()
		latest = how
		tell(how)
	}
	repeating.Go(func() {
		for {
			select {
			case <-ended:
				return
			case <-time.After(500 * time.Millisecond):
				mutex.Lock()
				tell(latest)
				mutex.Unlock()
			}
		}
	})
	return func() {
		close(ended)
		repeating.Wait()
	}
}
