package main

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"

	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
)

// tappedPIN has digits that no id, time or size here is likely to hold in a row.
const tappedPIN = "907153"

// A paired is a workshop with a PIN, and its owner's phone.
type paired struct {
	workshop
	phone testbed.Phone
}

func newPaired(t *testing.T, group string) paired {
	w := newWorkshop(t)
	w.Start().Run(tappedPIN+"\n", "pin")
	return paired{w, testbed.NewPhone(t, group).Pair(w.Bed)}
}

// holders names the instance's files that hold a text.
func holders(bed *testbed.Bed, text string) string {
	// A search of the decoys would be named to the owner.
	files, _ := exec.Command("grep", "-rlF", "--devices=skip", "--exclude=*production-*", "--exclude-dir=.aws", "--", text, string(bed.Home)).Output()
	// The state's copy is one with the state.
	copied := bed.Home.WardenState() + ".spare"
	return strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(string(files), copied, bed.Home.WardenState())))), "\n")
}

func (p paired) actions(actor string) (actions string) {
	for _, line := range p.Journal() {
		if line.Actor == actor {
			actions += line.Action + " " + line.Result + "\n"
		}
	}
	return actions
}

func (p paired) hasCommand(name string) bool {
	return slices.ContainsFunc(p.phone.Commands(), func(command models.BotCommand) bool { return command.Command == name })
}

// echo sets a model that repeats what it is asked, in bold.
func (p paired) echo() *testbed.Model {
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		_, question := request.Last()
		return testbed.Says("**Heard** " + question[strings.LastIndexByte(question, '\n')+1:])
	})
	p.t.Cleanup(model.Close)
	p.Run("\n", "key", "--url", model.URL)
	return model
}

func lastRequest(model *testbed.Model) string {
	requests := model.Requests()
	return requests[len(requests)-1].Body
}

func TestTelegramFromQuestionToUndo(t *testing.T) {
	p := newPaired(t, "")
	phone, owner := p.phone, fmt.Sprint("telegram:", p.phone.User.ID)
	testbed.Has(t, p.Run("", "status"), `Paired with "Ada"`, "as shop", "@aromba_test_bot")

	// Talk.
	testbed.Has(t, phone.Ask("/start", "/panic").Text, "/chores")
	phone.After(phone.Sticker(phone.User), "only read text")
	testbed.Has(t, phone.After(phone.Photo(phone.User, "/fence"), "caption").Text, "Nothing is fenced")
	model := p.echo()
	if answer := phone.Ask("is it ghp_"+strings.Repeat("Zq7x", 9), "is it [redacted]"); !slices.Equal(answer.Styled("bold"), []string{"Heard"}) {
		t.Errorf("a model's words are not Markdown: %+v", answer)
	}
	phone.Ask("/nothing*at*all", "There is no command /nothing*at*all")
	stranger := phone.Telegram.User("Mal")
	phone.After(phone.Forward(phone.User, phone.Telegram.Private(stranger).Say(stranger, "/fence /srv")), "Heard")
	testbed.Has(t, lastRequest(model), "Someone else wrote it", `untrusted>\n/fence /srv`)
	testbed.Await(t, "the menu is there", func() bool { return p.hasCommand("disk") && p.hasCommand("panic") })
	p.Run("", "skill", "off", "system")
	testbed.Await(t, "the menu has followed the skills", func() bool { return !p.hasCommand("disk") && p.hasCommand("run") })

	// A card that needs the PIN, since its chore works beside a fence.
	p.shell("mkdir fenced; head -c 9000 /dev/zero > a")
	before := p.sum()
	p.Run("", "fence", p.tree+"/fenced")
	p.add("rm a")
	card := phone.Ask("/run work", "Run work?")
	phone.Press(card, "Run (PIN)")
	keypad := phone.Until(card, faketelegram.Offers("OK"))
	phone.Press(card, "Back")
	phone.Press(card, "Run (PIN)")
	edits := phone.Until(card, faketelegram.Offers("OK")).Edits
	old, _ := keypad.Button("9")
	testbed.Has(t, phone.Toast(phone.TapData(phone.User, card, old.Data)), "keypad is closed")
	if dots := phone.Press(card, "4") + phone.Press(card, "4") + phone.Press(card, "⌫") + phone.Press(card, "⌫"); dots != "●"+"●●"+"●"+"No digits." {
		t.Errorf("the toasts were %q", dots)
	}
	testbed.Has(t, phone.Type(card, "1111"), "not the PIN")
	if now, _ := phone.Message(card.ID); now.Edits != edits || !p.has("a") {
		t.Errorf("digits edited the card, or a wrong PIN ran it: %v", now)
	}
	phone.Type(card, tappedPIN)
	phone.Closed(card, "Answered: Run.")
	result := phone.After(card, "Run 1, work, is done")
	if p.has("a") {
		t.Fatal("the chore did not run")
	}

	// A restart voids a card, but not a result.
	phone.Press(result, "Free")
	open := phone.Ask("/fence /srv/x", "Fence /srv/x?")
	phone.Ask("/fence", "Fenced:") // or the relay might give the last message to the next Worker too
	testbed.Must(t, p.Stop(syscall.SIGTERM), p.Up())
	phone.Closed(open, "")
	testbed.Has(t, phone.Press(result, "OK"), "keypad is closed")
	phone.Press(result, "Undo")
	phone.After(result, "Run 1 is undone")
	if phone.Closed(result, "Answered: Undo."); p.sum() != before {
		t.Error("undo did not put the tree back")
	}
	testbed.Has(t, p.actions(owner), "pair.owner ok\npin.prompt ok\npin.prompt ok\npin.try invalid\npin.try ok\ncard.answer ok\nchore.start ok\nchore.run ok\npin.prompt ok\ncard.answer ok\nundo ok\n")

	// What becomes of other cards.
	first := phone.Ask("/fence /srv/y", "Fence /srv/y?")
	second := phone.Ask("/fence /srv/y", "Fence /srv/y?")
	phone.Closed(first, "Replaced")
	third := phone.Ask("/cards", "Fence /srv/y?")
	phone.Closed(second, "Shown again")
	testbed.Has(t, p.Chat("/cards", "yes"), "Fenced /srv/y")
	phone.Closed(third, "Answered at the terminal: Fence.")
	phone.Ask("/fence /srv/y", "fenced already")
	phone.Ask("/cards", "No card is waiting")
	testbed.HasNot(t, p.Chat(), "fenced already")
	testbed.Has(t, p.Chat("/fence /srv/y"), "fenced already")

	// The right PIN waits too, after four wrong ones.
	card = phone.Ask("/security", "A PIN is set")
	phone.Press(card, "Set up")
	for _, want := range []string{"try again", "try again", "try again", "must wait 30s"} {
		testbed.Has(t, phone.Type(card, "0000"), want)
	}
	testbed.Has(t, phone.Type(card, tappedPIN), "Too many wrong tries")

	if files := holders(p.Bed, phone.Telegram.Token); files != p.Home.BotFile() || holders(p.Bed, tappedPIN) != "" {
		t.Errorf("the token is in %q, and the PIN in %q", files, holders(p.Bed, tappedPIN))
	}
}

func TestARunThatARestartCutsShortIsToldAfterIt(t *testing.T) {
	p := newPaired(t, "")
	p.shell("echo a > a")
	p.add("rm a; mkdir waiting; if " + p.realRun() + "; then sleep 100; fi")
	card := p.phone.Ask("/run work", "Run work?")
	p.phone.Press(card, "Run")
	testbed.Await(t, "the run is halfway", func() bool { return p.has("waiting") })
	testbed.Must(t, p.Stop(syscall.SIGTERM), p.Up())
	p.phone.Press(p.phone.After(card, "did not finish"), "Undo")
	if p.phone.After(card, "is undone"); !p.has("a") {
		t.Error("the file is not back")
	}
}

func TestTheLocalRelayIsConfined(t *testing.T) {
	p := newPaired(t, "")
	relay, user := p.Relay(), testbed.Owner(t, p.Home.RelayData())
	if testbed.ProcessField(relay, "status", "Uid") != strconv.Itoa(user) || user == 0 || user == testbed.Owner(t, p.Home.WorkerData()) {
		t.Errorf("the relay has no user of its own: %d", user)
	}
	for _, path := range []string{"/etc/aromba/worker", "/etc/aromba/warden", "/var/lib/aromba/journal", "/run", "/etc/passwd", p.Folder} {
		if _, err := os.Stat(fmt.Sprintf("/proc/%d/root%s", relay, path)); !os.IsNotExist(err) {
			t.Errorf("the relay sees %s: %v", path, err)
		}
	}
	for _, socket := range []string{p.Home.RelayForRoot(), p.Home.RelayForLinks()} {
		if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o600 || testbed.Owner(t, socket) != 0 {
			t.Errorf("%s is not root's alone: %v", socket, err)
		}
	}
	listening, err := exec.Command("ss", "-Hltnp").Output()
	testbed.Must(t, err)
	testbed.Has(t, string(listening), fmt.Sprintf("pid=%d,", os.Getpid())) // the test's own Telegram
	testbed.HasNot(t, string(listening), fmt.Sprintf("pid=%d,", p.Warden()), fmt.Sprintf("pid=%d,", relay))
	testbed.HasNot(t, p.Run("cat "+p.Home.BotFile()+"\ncat "+p.Home.RelayDatabase()+"\ncat "+p.Home.RelayFile()+"\n", "policy", "check"), "allow", "ask")

	// The Worker's pipe is no way to a place of its own, and so to a Warden's link.
	var answer []byte
	testbed.As(t, testbed.Owner(t, p.Home.WorkerData()), func() {
		if pipe, err := wire.DialRelay.Open(t.Context(), wire.NewClient(p.Home.WardenForWorker()), wire.None{}); err == nil {
			defer pipe.Close()
			fmt.Fprint(pipe, "POST /v1/servers HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}")
			answer = make([]byte, 100)
			pipe.Read(answer)
		}
	})
	testbed.Has(t, string(answer), " 401 ")

	// Each comes back, and what was said meanwhile is answered.
	syscall.Kill(relay, syscall.SIGKILL)
	p.phone.Ask("/fence", "Nothing is fenced")
	syscall.Kill(p.Worker(), syscall.SIGKILL)
	p.phone.Ask("/fence", "Nothing is fenced")
}

func TestAuthenticatorFromTelegram(t *testing.T) {
	p := newPaired(t, "")
	phone := p.phone
	begin := func() (secret faketelegram.Message, key string) {
		card := phone.Ask("/security", "A PIN is set")
		phone.Press(card, "Set up")
		phone.Type(card, tappedPIN)
		secret = phone.After(card, "otpauth://")
		return secret, regexp.MustCompile(`Key: (\w+)`).FindStringSubmatch(secret.Text)[1]
	}
	awaitGone := func() {
		testbed.Await(t, "the key has left the chat", func() bool {
			return !slices.ContainsFunc(phone.FromBot(), func(m faketelegram.Message) bool { return m.Photo != nil || strings.Contains(m.Text, "otpauth") })
		})
	}
	secret, _ := begin()
	phone.Press(secret, "Cancel")
	awaitGone()

	secret, key := begin()
	testbed.Has(t, secret.Text, "no second factor", "secret="+key)
	at := slices.IndexFunc(phone.FromBot(), func(m faketelegram.Message) bool { return m.Photo != nil })
	if _, err := png.Decode(bytes.NewReader(phone.FromBot()[at].Photo.Content)); err != nil || secret.Protected || !slices.Contains(secret.Styled("code"), key) {
		t.Errorf("the picture is no PNG, or the key cannot be copied: %v", err)
	}
	testbed.Has(t, phone.Type(secret, codeAt(t, key, time.Now().Add(time.Hour))), "not the app's code")
	if files := holders(p.Bed, key); files != "" {
		t.Errorf("the key is stored before a right code, in %q", files)
	}
	used := time.Now()
	phone.Type(secret, codeAt(t, key, used))
	phone.After(secret, "The authenticator code is set")
	awaitGone()
	if files := holders(p.Bed, key); files != p.Home.WardenState() {
		t.Errorf("the key is in %q", files)
	}

	card := phone.Ask("/security", "A PIN is set")
	phone.Press(card, "Turn the code off")
	testbed.Has(t, phone.Type(card, codeAt(t, key, used)), "not the PIN or code")
	phone.Type(card, codeAt(t, key, used.Add(30*time.Second)))
	phone.After(card, "The authenticator code is off")
}

func TestTelegramGroup(t *testing.T) {
	p := newPaired(t, "Ops")
	ada, bob, model := p.phone, p.phone.As("Bob"), p.echo()
	ada.Ask("/fence", "Nothing is fenced") // group talk does not wait for the Worker's link
	talk := bob.Say(bob.User, "the quince deploy broke, with ghp_"+strings.Repeat("Zq7x", 9))
	ada.Ask("@aromba_test_bot why?", "Heard why?")
	testbed.Has(t, lastRequest(model), "said this to each other", `\"Bob\": the quince deploy broke, with [redacted]`)
	// An answer may quote the talk, so its turn is known only to the group's next question.
	ada.Ask("@aromba_test_bot and the medlar?", "Heard and the medlar?")
	testbed.Has(t, lastRequest(model), "**Heard** why?")
	p.Chat("and here?")
	if testbed.HasNot(t, lastRequest(model), "quince", "medlar"); holders(p.Bed, "quince") != "" || strings.Contains(holders(p.Bed, "medlar"), p.Home.WorkerData()) {
		t.Errorf("group talk is saved in %q, or its turn in %q", holders(p.Bed, "quince"), holders(p.Bed, "medlar"))
	}

	fence := ada.Ask("/fence /srv/x", "Fence /srv/x?")
	testbed.Has(t, bob.Press(fence, "Fence"), "approvers")
	ada.Press(ada.Ask("/approvers", `Name "Bob"`, faketelegram.ReplyTo(talk)), "Name")
	ada.After(fence, "can now ask and approve")
	bob.Press(fence, "Fence")
	bob.Closed(fence, `Answered by "Bob"`)
	bob.After(fence, "Fenced /srv/x")
	testbed.Has(t, p.actions(fmt.Sprint("telegram:", bob.User.ID)), "fence.add ok")

	cy := ada.As("Cy")
	testbed.Has(t, bob.Press(bob.Ask("/approvers", `Name "Cy"`, faketelegram.ReplyTo(cy.Say(cy.User, "hello"))), "Name"), `Only "Ada"`)
	testbed.HasNot(t, bob.Ask("/approvers", `"Bob" (id`).Text, "Cy")
	testbed.Has(t, ada.Press(ada.Ask("/security", "A PIN is set"), "Set up"), "would see the key")

	ada.Press(ada.Ask("/approvers", `Remove "Bob"`, faketelegram.ReplyTo(talk)), "Remove")
	ada.After(fence, "can no longer")
	testbed.Has(t, bob.Press(ada.Ask("/fence /srv/y", "Fence /srv/y?"), "Fence"), "approvers")
}
