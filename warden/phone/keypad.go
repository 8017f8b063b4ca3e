package phone

import (
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"aromba/internal/link"
)

const (
	// digitsLife is how long digits are kept, from the first.
	digitsLife = 2 * time.Minute
	maxDigits  = 6
)

// The keys that are no digit.
const (
	keyDelete = "⌫"
	keyOK     = "OK"
	keyBack   = "Back"
)

// A keypad takes the digits for one choice of one card. Its nonce is in each key's data, so that a
// tap which was meant for another keypad does nothing here.
type keypad struct {
	choice int
	nonce  string

	mutex sync.Mutex
	// entries are by tapper, so that in a group nobody can add to another's digits, or send them.
	entries map[int64]*entry
}

type entry struct{ digits string }

func newKeypad(choice int) *keypad {
	return &keypad{choice: choice, nonce: rand.Text()[:16] + " ", entries: map[int64]*entry{}}
}

// buttons returns the keys, with a label for the one that leaves.
func (k *keypad) buttons(back string) (rows [][]link.Button) {
	for _, keys := range [][]string{{"1", "2", "3"}, {"4", "5", "6"}, {"7", "8", "9"}, {keyDelete, "0", keyOK}} {
		var row []link.Button
		for _, key := range keys {
			row = append(row, link.Button{Label: key, Data: k.nonce + key})
		}
		rows = append(rows, row)
	}
	return append(rows, []link.Button{{Label: back, Data: k.nonce + keyBack}})
}

// key returns the key that a tap's data stands for, if it is one of this keypad's.
func (k *keypad) key(data string) (key string, ok bool) {
	if k == nil {
		return "", false
	}
	return strings.CutPrefix(data, k.nonce)
}

// press adds or deletes a digit, and returns a dot for each that the tapper now has.
func (k *keypad) press(by int64, key string) (dots string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	typed := k.entries[by]
	if typed == nil {
		typed = &entry{}
		k.entries[by] = typed
		time.AfterFunc(digitsLife, func() {
			k.mutex.Lock()
			defer k.mutex.Unlock()
			typed.digits = ""
			if k.entries[by] == typed {
				delete(k.entries, by)
			}
		})
	}
	if key == keyDelete {
		typed.digits = typed.digits[:max(0, len(typed.digits)-1)]
	} else if len(key) == 1 && "0" <= key && key <= "9" && len(typed.digits) < maxDigits {
		typed.digits += key
	}
	return strings.Repeat("●", len(typed.digits))
}

// take returns a tapper's digits, once.
func (k *keypad) take(by int64) (digits string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if typed := k.entries[by]; typed != nil {
		digits, typed.digits = typed.digits, ""
	}
	delete(k.entries, by)
	return digits
}
