package main

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"aromba/sdk"
)

// A backupFolder keeps its newest files, and is looked at twice after each change.
type backupFolder struct {
	*vigil
	keeps int
	sizes []int64
}

func newBackupFolder(t *testing.T, keeps int) *backupFolder {
	folder := &backupFolder{vigil: newVigil(t, "backup_folders"), keeps: keeps}
	folder.Settings["backups"] = []string{"/backups"}
	folder.Filesystems(diskAt("/", 50))
	return folder
}

func (b *backupFolder) night(megabytes ...int64) []sdk.Alert {
	b.sizes = append(b.sizes, megabytes...)
	b.sizes = b.sizes[max(len(b.sizes)-b.keeps, 0):]
	tree := sdk.Tree{Files: int64(len(b.sizes)), Newest: time.Now()}
	for _, size := range b.sizes {
		tree.Bytes += size<<20 + 4096
	}
	b.Tree("/backups", tree)
	time.Sleep(time.Hour)
	b.run()
	time.Sleep(23 * time.Hour)
	return b.run()
}

func TestASmallBackupIsFoundFromTotalsAlone(t *testing.T) {
	for _, keeps := range []int{1, 7, 30, 1000} {
		synctest.Test(t, func(t *testing.T) {
			folder, random := newBackupFolder(t, keeps), rand.New(rand.NewPCG(1, 2))
			for night := range int64(40) {
				same(t, "a healthy night", folder.night(500+night+random.Int64N(50)), nil)
			}
			for night := range 10 {
				if told := folder.night(0); len(told) != 1 {
					t.Fatalf("keeping %d, empty backup %d: %+v", keeps, night, told)
				}
			}
			mentions(t, folder.raised[0].Text, "The newest backup in /backups is much smaller than those before it, which took about ", " MB each")
			for range 10 {
				folder.night(550)
			}
			same(t, "alerts raised, and standing", []int{len(folder.raised), len(folder.Alerting)}, []int{1, 0})
		})
	}
}

func TestBackupsOfSeveralSizesAreNoAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		withSums, inPieces, twoKinds := newBackupFolder(t, 14), newBackupFolder(t, 100_000), newBackupFolder(t, 1000)
		inPieces.night(slices.Repeat([]int64{16}, 300)...)
		for range 30 {
			withSums.night(500+random.Int64N(50), 0)
		}
		for range 30 {
			inPieces.night(random.Int64N(16), random.Int64N(2))
		}
		same(t, "alerts", append(withSums.raised, inPieces.raised...), nil)
		for range 30 {
			twoKinds.night(500)
			twoKinds.night(5)
		}
		same(t, "alerts until it has learnt", len(twoKinds.raised), 2)
	})
}

func TestWhatIsWrongWithABackupFolder(t *testing.T) {
	ago := func(hours time.Duration) time.Time { return time.Now().Add(-hours * time.Hour) }
	for want, spoil := range map[string]func(*vigil){
		"is 27 hours old":         func(v *vigil) { v.Tree("/backups", sdk.Tree{Files: 1, Newest: ago(27)}) },
		"is empty":                func(v *vigil) { v.Tree("/backups", sdk.Tree{}) },
		"does not exist":          func(v *vigil) { v.Fails("/backups", sdk.ErrMissing, "no") },
		"dated in the future":     func(v *vigil) { v.Tree("/backups", sdk.Tree{Files: 1, Newest: ago(-100)}) },
		"not all of it":           func(v *vigil) { v.Tree("/backups", sdk.Tree{Files: 1, Newest: ago(27), Partial: true}) },
		"checked: not a full 10%": func(v *vigil) { v.Fails("/backups", sdk.ErrInvalid, "not a full 10%") },
		"may not look there":      func(v *vigil) { v.Fails("/backups", sdk.ErrRefused, "a secret") },
		"disk does not answer":    func(v *vigil) { v.Filesystems(diskAt("/", 50), sdk.Filesystem{Mount: "/backups", Hung: true}) },
	} {
		v := newBackupFolder(t, 0).vigil
		v.Settings["backups"] = []string{"/other", "/backups", " /backups/", ""}
		v.Tree("/other", sdk.Tree{Files: 1, Newest: ago(25)})
		spoil(v)
		if texts := alertTexts(v); len(texts) != 1 {
			t.Errorf("%s: got %q", want, texts)
		} else {
			mentions(t, texts[0], want, "/backups")
		}
		same(t, want+": whether it is measured again", lastRequest(&v.Machine).Subject == "/backups", want != "may not look there" && want != "disk does not answer")
	}

	unnamed := newVigil(t, "backup_folders")
	if unnamed.run(); unnamed.Alerts != nil || unnamed.Requests != nil {
		t.Errorf("with no folder named: %+v, %+v", unnamed.Alerts, unnamed.Requests)
	}
}
