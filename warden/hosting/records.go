package hosting

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

const (
	maxHistory = 200
	// keptVersions counts the current one too.
	keptVersions = 3
)

// A record is all that is known of an app. It is one file, so saving it commits a change.
type record struct {
	// Current has no number if nothing is applied. Earlier ends with the one that a rollback leads to.
	Current apps.Version   `json:"current,omitzero"`
	Earlier []apps.Version `json:"earlier,omitempty"`
	// Versions is the highest number so far. Count is that of runs and releases, failed ones too.
	Versions int `json:"versions"`
	Count    int `json:"count"`
	// Unsettled is set while the machine may differ from Current.
	Unsettled bool              `json:"unsettled,omitempty"`
	Secrets   map[string]secret `json:"secrets,omitempty"`
	// FileSecrets are the secret values of its env_file, to be redacted.
	FileSecrets []string `json:"file_secrets,omitempty"`
	// Former are the secrets that were replaced last, which its log may still hold.
	Former []string `json:"former,omitempty"`
	// Forgotten is when its secrets were deleted. The log from before can no longer be redacted, and is not shown.
	Forgotten time.Time       `json:"forgotten,omitzero"`
	History   []wire.AppEvent `json:"history,omitempty"`
}

func (r record) clone() record {
	r.Earlier, r.Secrets, r.History = slices.Clone(r.Earlier), maps.Clone(r.Secrets), slices.Clone(r.History)
	return r
}

func readRecords(home layout.Home) (map[string]record, error) {
	if home != layout.Installed {
		return map[string]record{}, nil
	}
	return apps.ReadRecords[record]()
}

func (h *Host) recordOf(name string) record {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.records[name]
}

// save commits the record as it is now. If it cannot, the work goes on from the one saved before.
func (w *work) save() error {
	content, err := json.MarshalIndent(w.record, "", "\t")
	if err = errors.Join(err, w.makeRecordFolder()); err == nil {
		err = layout.Save(apps.RecordFile(w.name), content, 0o600)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil {
		w.record = w.records[w.name].clone()
		return fmt.Errorf("the record of %s cannot be saved (%w); free some space on its disk", w.name, err)
	}
	w.records[w.name] = w.clone()
	return nil
}

func (w *work) makeRecordFolder() error {
	return errors.Join(makeFolder(w.home.Apps(), 0o755), makeFolder(w.home.AppRecords(), 0o700), makeFolder(w.home.AppRecord(w.name), 0o700))
}

// makeFolder makes one of root's with the given mode, whatever the umask.
func makeFolder(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// remember adds the job to the history.
func (w *work) remember(outcome error) error {
	event := wire.AppEvent{Time: time.Now(), By: w.By, What: w.what}
	if outcome == nil {
		event.Version, event.Commit = w.Current.Number, w.Current.Commit
	} else {
		event.Fault, _ = w.redactor().String(Cause(outcome))
	}
	w.History = append(w.History[max(0, len(w.History)-maxHistory+1):], event)
	return w.save()
}

// Cause is an error without the lines of log that follow it.
func Cause(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// back returns the version that a rollback leads to, which has no number if there is none. No rollback
// undoes an adoption, or brings a removed app back without its secrets.
func (r record) back() apps.Version {
	if last := len(r.Earlier) - 1; last >= 0 && r.Current.Number != 0 && r.Current.App.Name != manifests.Dashboard && r.Earlier[last].Kept.Originals == r.Current.Kept.Originals {
		return r.Earlier[last]
	}
	return apps.Version{}
}

// succeed gives a version its number and makes it the current one.
func (r *record) succeed(next apps.Version) {
	switch last := len(r.Earlier) - 1; {
	case next.Number != 0 && last >= 0 && next.Number == r.Earlier[last].Number:
		r.Earlier = r.Earlier[:last]
	case next.Number != r.Current.Number && r.Current.Number != 0:
		r.Earlier = append(r.Earlier[max(0, last-keptVersions+3):], r.Current)
	}
	r.Current, r.Versions = next, max(r.Versions, next.Number)
}
