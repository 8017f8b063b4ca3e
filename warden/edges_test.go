package warden

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"aromba/internal/credential"
	"aromba/internal/redact"
	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/decoys"
	"aromba/warden/decoys/lookout"
	"aromba/warden/hosting"
	"aromba/warden/packages"
	"aromba/warden/phone"
	"aromba/warden/skills"
	"aromba/warden/state"
)

// Each list is filled to one short of its limit, so that the first request fits and the second does not.
// It passes chat.maxMessage too.
func TestEdges(t *testing.T) {
	h := newHouse(t)
	for i := range maxMine - 1 {
		testbed.Write(t, h.Home.Mine(), fmt.Sprint("old", i, ".sh"), "")
	}
	testbed.Must(t, testbed.AddSkill(h.Release, "keyed", "permissions.hosts = ['a.test']\nsecrets.key = {host = 'a.test', header = 'A'}", ""))
	h.start(func(s *state.State) {
		for i := range maxFences - 1 {
			s.SetFence(fmt.Sprintf("%s/fence%05d", h.Folder, i), state.Fence{})
		}
		for i := range mostUsers - 1 {
			s.SetUser(fmt.Sprint("old", i), state.User{})
		}
		for i := range wire.MaxOccasions - 1 {
			s.Occasions = append(s.Occasions, wire.Occasion{Product: "a0", Name: fmt.Sprint("old", i)})
		}
	})
	ctx, root := t.Context(), wire.NewClient(h.Home.WardenForRoot())
	name := func(number int) string { return fmt.Sprint("a", number) }
	edge.Try(t, maxMine, "500 chores", func(size int) error {
		return edge.Of(wire.AddChore.Send(ctx, root, wire.Script{Script: []byte("# summary: a\n# safety: red\n# touches: none\n# name: " + name(size))}))
	})
	edge.Try(t, maxFences, "5000 fences", func(size int) error {
		return edge.Of(wire.AddFence.Send(ctx, root, wire.Path{Path: filepath.Join(h.Folder, name(size))}))
	})
	edge.Try(t, maxFencePath, "over 1024 bytes", func(size int) error { return edge.Of(ownersPath("/" + edge.Letters(size-1))) })
	edge.Try(t, mostUsers, "50 users", func(size int) error {
		return edge.Of(wire.AddUser.Send(ctx, root, wire.UserWish{Name: name(size), Salt: edge.Letters(32), Hash: make([]byte, 32)}))
	})
	edge.Try(t, wire.MaxProducts, "5 products", func(size int) (err error) {
		for i := 0; i < size && err == nil; i++ {
			_, err = wire.AllowProduct.Send(ctx, root, wire.Product{Name: name(i), URL: "127.0.0.1:1"})
		}
		return err
	})
	edge.Try(t, wire.MaxOccasions, "20 occasions", func(size int) error {
		said, status := h.Try("", "intake", "auto", name(0), name(size), "A loan", "--yes")
		return map[bool]error{true: errors.New(said)}[status != 0]
	})
	edge.Try(t, maxDocs, "30 domains", func(size int) error {
		return edge.Of(wire.SetDocs.Send(ctx, root, wire.DocsChange{Add: strings.Fields(edge.Each(size, "127.0.0.1:1#", " "))}))
	})
	edge.Try(t, maxSecret, "8 KiB", func(size int) error {
		return edge.Of(wire.SetSecret.Send(ctx, root, wire.Secret{Skill: "keyed", Name: "key", Value: edge.Letters(size)}))
	})
	edge.Try(t, maxJournalLines, "10000 lines", func(size int) error { return edge.Of(wire.Journal.Send(ctx, root, wire.Last{Lines: size})) })
	edge.Try(t, 8<<10, "8 KiB", func(size int) error {
		return edge.Says(h.Chat("/help "+edge.Letters(size-len("/help "))), "over the limit")
	})
	edge.Try(t, -redact.Shortest, "under 6 characters", func(size int) error {
		return edge.Of(wire.SetSecret.Send(ctx, root, wire.Secret{Skill: "keyed", Name: "key", Value: edge.Letters(-size)}))
	})
}

func TestEdgesOfGuessesAtALogin(t *testing.T) {
	h := newHouse(t)
	const password = "correct horse battery"
	right := func() error {
		_, err := asDashboard(h, wire.LogIn, wire.Login{Name: "ada", Hash: credential.HashPassword(password, h.saved().Dashboard.Users["ada"].Salt)})
		return err
	}
	h.Run(password+"\n", "user", "add", "ada")
	guess := wire.Login{Name: "ada", Hash: make([]byte, 32)}
	judged := 0
	for ; judged < 2*wire.MissesAtOnce; judged++ {
		if _, err := asDashboard(h, wire.ChangeLogin, wire.LoginChange{Login: guess, CodeOff: true}); !errors.Is(err, wire.Refused) {
			break
		}
	}
	if judged < wire.MissesAtOnce || judged == 2*wire.MissesAtOnce {
		t.Fatalf("%d guesses were judged", judged)
	}
	// A right login would tell a guesser as much. On a slow machine a try may have come free meanwhile.
	testbed.Await(t, "the right password has to wait", func() bool {
		asDashboard(h, wire.LogIn, guess)
		return errors.Is(right(), wire.Limit)
	})
	if said := h.Chat(); strings.Count(said, "wrong logins for ada") != 1 {
		t.Errorf("the owner was told:\n%s", said)
	}
	h.Run(password+"\n", "user", "passwd", "ada")
	testbed.Must(t, right())
}

func TestEdgesOfInstalling(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, os.RemoveAll(bed.Release.Skills()))
	for i := range maxSkills - 1 {
		testbed.Must(t, testbed.AddSkill(bed.Release, fmt.Sprint("old", i), "", ""))
	}
	bed.Start().Run("1234\n", "pin")
	edge.Try(t, maxSkills, "500 skills", func(size int) error {
		file := testbed.Write(t, bed.Folder, fmt.Sprint(size, "/SKILL.md"), fmt.Sprintf("---\nname: a%d\ndescription: A\n---\nA\n", size))
		said, status := bed.Try("1234\n", "skill", "install", filepath.Dir(file), "--yes")
		return map[bool]error{true: errors.New(said)}[status != 0]
	})
}

func TestEdgesOfTheWorkersRequests(t *testing.T) {
	d := newDesk(t)
	d.add("slow", "", "sleep 100")
	edge.Try(t, wire.MaxRequest, "over the limit", func(size int) error {
		conn, request := d.as(worker), `{"name":"fences"}`+"\n{}"
		defer conn.Close()
		conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(size)), request+strings.Repeat(" ", size-len(request))...))
		reply, err := conn.Receive(wire.MaxReply)
		return cmp.Or(err, edge.Says(string(reply), `"error"`))
	})

	conn, began, sent := d.as(worker), time.Now(), 0
	propose := func(name string) wire.Reply {
		sent++
		return d.try(conn, "", string(wire.ProposeChore), wire.ChoreRun{Name: name})
	}
	edge.Try(t, maxQueued, "20 rehearsals are waiting", func(size int) error {
		for sent < size {
			propose("slow")
		}
		cards, err := wire.Cards.Send(t.Context(), d.client, wire.Fetch{})
		return cmp.Or(err, edge.Says(fmt.Sprint(cards), "are waiting"))
	})
	for !refused(propose("none"), "too many cards") {
		if sent > proposalBurst+int(time.Since(began).Seconds()) {
			t.Fatalf("%d cards were asked for in %s", sent, time.Since(began))
		}
	}
	if sent <= proposalBurst {
		t.Errorf("card %d was refused", sent)
	}
}

func TestEdgesOfWhatIsKept(t *testing.T) {
	w := wardenWith(t)
	edge.Try(t, maxApprovers, "50 approvers", func(size int) error {
		c := w.ownCall(t.Context())
		c.from, c.standing = root, &standing{state: &state.State{Pairing: state.Pairing{Approvers: make([]wire.Person, size-1)}}}
		return edge.Of(c.approvers(wire.Person{ID: 7}))
	})
	w.remember(func(s *state.State) { s.Decoys.Openers = make([]string, maxOpeners-1) })
	edge.Try(t, maxOpeners, "cut", func(size int) error {
		w.decoyOpened(decoys.Decoy{}, lookout.Opening{Program: fmt.Sprint("/usr/bin/a", size)})
		return edge.Cut(len(w.current.Load().state.Decoys.Openers) < size, nil)
	})
	testbed.Must(t, edge.Times(maxDeeds-1, func() error { return w.recordOwn("undo", "a", nil) }))
	edge.Try(t, maxDeeds, "cut", func(int) error {
		c := w.ownCall(t.Context())
		c.grant = &skills.Grant{Skill: &skills.Skill{Contents: &packages.Contents{Manifest: &manifests.Skill{}}}}
		c.grant.Manifest.Permissions.History = true
		testbed.Must(t, w.recordOwn("undo", "a", nil))
		history, err := c.listDeeds(wire.Period{})
		return edge.Cut(history.More, err)
	})
	edge.Try(t, maxEdits, "over 2000 bytes", func(size int) error {
		const manifest = "name = 'shop'\ncommand = 'a'\n#\n"
		// Each of its lines is new, and is shown with a plus.
		testbed.Write(t, "/", w.home.AppManifest("shop"), strings.Replace(manifest, "#", "#"+strings.Repeat(".", size-len(manifest)-3), 1))
		c := w.ownCall(t.Context())
		c.from = root
		return edge.Of(c.proposeApp(wire.ChoreRun{Name: string(wire.ApplyApp), Values: map[string]string{"app": "shop"}}))
	})
	testbed.Write(t, "/", w.home.AppManifest("shop"), "name = 'shop'\n# a remark\rcommand = 'a'\n")
	plan, err := w.apps.Plan(hosting.Job{Context: t.Context()}, "shop")
	testbed.Must(t, err)
	testbed.Has(t, plan.Edits, "\n+command = 'a'")
	edge.Try(t, 1, "did not get its turn", func(notes int) error {
		if notes > 1 {
			done, err := w.scripts.Take(t.Context(), []string{"/" + wire.VoiceSkill}, func() {})
			testbed.Must(t, err)
			defer done()
		}
		impatient, end := context.WithCancel(t.Context())
		end()
		// One that gets its turn finds no whisper here.
		return edge.Says(fmt.Sprint(edge.Of(w.ownCall(impatient).transcribe(wire.Recording{Bytes: 2}))), "its turn")
	})
}

func TestEdgesOfNotices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Warden{outbox: newOutbox()}
		w.current.Store(&standing{state: &state.State{Pairing: state.Pairing{WardenToken: "a", Owner: wire.Person{ID: 1}}}, redactor: redact.New()})
		w.chat.Store(&chat{Phone: new(phone.Phone)})
		// The last that Telegram gets for now says so.
		var last []int
		for number := 1; number <= 13; number++ {
			if number == 12 {
				time.Sleep(time.Minute)
			}
			if w.tell("A denial."); strings.Contains(w.outbox.waiting[number-1].Text, "one such notice a minute") {
				last = append(last, number)
			}
		}
		if !slices.Equal(last, []int{10, 12}) {
			t.Errorf("notices %v were the last for now", last)
		}
	})
}

func TestEdgesOfRoomForAnUpdate(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	c := wardenWith(t).ownCall(t.Context())
	folder := testbed.Mount(t, "tmpfs", t.TempDir(), "tmpfs", 0, "size=13m,ro")
	edge.Try(t, 1<<20, "make room", func(size int) error {
		// One that has room gets as far as its first file.
		if err := c.unpack(release.Tarball{Size: int64(size)}, folder); !errors.Is(err, unix.EROFS) {
			return err
		}
		return nil
	})
}

func TestEdgesOfPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from := &entrance{caller: root, limiter: rate.NewLimiter(requestRate, requestBurst)}
		from.limiter.AllowN(time.Now(), requestBurst)
		from.flooded.Store(true) // the journal has had its line
		edge.Try(t, requestRate, "100 requests a second", func(size int) error {
			time.Sleep(time.Second)
			return edge.Times(size, func() error { return new(Warden).pace(from) })
		})
	})
	synctest.Test(t, func(t *testing.T) {
		c := &call{Warden: &Warden{lockouts: map[string]*lockout{}}}
		edge.Try(t, -int(wire.MissEvery.Seconds()), "cut", func(size int) error {
			misses := c.lockoutOf(fmt.Sprint(size)).misses
			misses.AllowN(time.Now(), wire.MissesAtOnce)
			time.Sleep(time.Duration(-size)*time.Second + time.Millisecond)
			return edge.Cut(!misses.Allow(), nil)
		})
	})
}

func TestEdgesOfActions(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, testbed.AddSkill(bed.Release, "helper", "", ""), testbed.AddChore(bed.Release, "helper", "asks",
		"# name: asks\n# summary: For tests\n# touches: none\n# safety: red\n# param: count int 1\nyes do=true | head -n $AROMBA_COUNT\n"))
	bed.Start().Run("1234\n", "pin")
	edge.Try(t, chore.MaxActions, "more than 32 actions, so none was run", func(size int) error {
		// Within the limit, the first is judged.
		said, _ := bed.Try("1234\n", "chore", "run", "asks", fmt.Sprint("count=", size), "--yes")
		return map[bool]error{false: errors.New(said)}[strings.Contains(said, `"true", which is refused`)]
	})
}
