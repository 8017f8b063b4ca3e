package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	bundling "aromba/internal/author"
	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
	"aromba/worker/voice"
)

// standInWhisper takes whisper's place in the cage. Its model is a script, which has the WAV's path as $wav.
const standInWhisper = "#!/bin/sh\nfor wav; do :; done\n. \"$2\"\n"

// A speaker is an owner who sends one note again and again, and decides what whisper makes of it.
type speaker struct {
	paired
	note []byte
	file string
}

func (s speaker) whisper(script string) string {
	return testbed.Write(s.t, s.Folder, "speech/model", script+"\n")
}

func (s speaker) send() faketelegram.Message { return s.phone.Voice(s.phone.User, s.note) }

// say sends a note in which whisper hears the words, and waits for an answer.
func (s speaker) say(words, answer string) faketelegram.Message {
	s.t.Helper()
	s.whisper("echo " + words)
	return s.phone.After(s.send(), answer)
}

// hasLeftNoAudio looks in all that the instance can write to, for the note and for its samples.
func (s speaker) hasLeftNoAudio() {
	s.t.Helper()
	samples, err := voice.Decode(s.note)
	testbed.Must(s.t, err)
	var traces []string
	for _, audio := range [][]byte{s.note[len(s.note)-300:], samples[len(samples)/4:]} {
		for offset := range 3 {
			traces = append(traces, string(audio[offset:][:48]), base64.StdEncoding.EncodeToString(audio[offset:][:48]))
		}
	}
	filepath.WalkDir(filepath.Dir(string(s.Home)), func(path string, entry fs.DirEntry, _ error) error {
		if path == string(s.Release) || entry.Name() == ".aws" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && path != s.file && !strings.Contains(path, "production-") { // a decoy
			content, _ := os.ReadFile(path)
			for _, trace := range traces {
				if strings.Contains(string(content), trace) {
					s.t.Errorf("%s holds audio", path)
				}
			}
		}
		return nil
	})
}

// hang has whisper work for ever, and returns a test of whether it still does.
func (s speaker) hang() (isRunning func() bool) {
	mark := fmt.Sprint("9999.", s.Warden())
	s.whisper(`cp "$wav" "$TMPDIR"; exec sleep ` + mark)
	return func() bool {
		commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range commands {
			if command, _ := os.ReadFile(path); string(command) == "sleep\x00"+mark+"\x00" {
				return true
			}
		}
		return false
	}
}

func TestVoice(t *testing.T) {
	s := speaker{paired: newPaired(t, ""), note: testbed.VoiceNote(t, "How full is the disk?")}
	s.file = testbed.Write(t, s.Folder, "note.ogg", string(s.note))
	model := s.echo()
	refused := func(file string, parts ...string) {
		t.Helper()
		output, status := s.Try("", "chat", "--voice", file)
		if testbed.Has(t, output, parts...); status != 1 {
			t.Errorf("the status is %d after: %s", status, output)
		}
	}

	// Each step of the way, the owner is told the next.
	testbed.Has(t, s.phone.After(s.send(), "aromba skill on voice").Text, "You can also type it")
	refused(s.file, "aromba skill on voice")
	if fetched := s.phone.Telegram.Calls("getFile"); fetched > 0 {
		t.Errorf("%d notes were fetched for a skill that is off", fetched)
	}
	testbed.Has(t, s.Run("", "skill", "on", "voice"), "It still needs", "aromba skill set voice model PATH")
	s.phone.After(s.send(), "aromba skill set voice whisper PATH")
	testbed.Must(t, os.Chmod(testbed.Write(t, s.Folder, "speech/bin/whisper-cli", standInWhisper), 0o755))
	s.Run("", "skill", "set", "voice", "model", s.whisper(""))
	s.Run("", "skill", "set", "voice", "whisper", filepath.Join(s.Folder, "speech"))

	quote := s.say("why is quince slow", "I heard: “why is quince slow”")
	s.phone.After(quote, "Heard why is quince slow")
	testbed.Has(t, s.Run("", "chat", "--voice", s.file), "I heard: “why is quince slow”\n\n**Heard** why is quince slow")
	s.phone.After(s.phone.Forward(s.phone.User, faketelegram.Message{From: s.phone.As("Eve").User, Voice: &faketelegram.File{Content: s.note}}), "Heard ")
	testbed.Has(t, lastRequest(model), "Someone else wrote it")
	testbed.Has(t, s.Run("", "log"), "voice.transcribe")
	testbed.HasNot(t, s.Run("", "log"), "quince")

	s.phone.After(s.phone.Voice(s.phone.User, s.note[:len(s.note)-9]), "cut short")
	refused(filepath.Join(s.Folder, "speech/model"), "not a voice note")
	refused("/dev/zero", "over the limit of 2 MiB")
	refused(s.file+".absent", "no such file")
	s.say("[BLANK_AUDIO]", "heard no words")
	s.say("'error: bad magic' >&2; exit 3", "bad magic")
	s.say("; kill -ILL $$", "built for another processor")
	s.say("my password is hunter2 now", "I heard: “my password is [redacted] now”")

	t.Log("A transcript is no tap, PIN or order.")
	card := s.phone.Ask("/cost 7", "$7")
	s.say("yes", "Heard yes")
	s.say("/panic", "I heard: “/panic”")
	s.say("9 0 7 1 5 3.", "could be a PIN")
	for _, words := range []string{"yes", "1", "/panic"} {
		s.whisper("echo " + words)
		testbed.Has(t, s.Run("", "chat", "--voice", s.file), "I heard: “"+words)
	}
	s.say("still there", "Heard still there")
	if now, _ := s.phone.Message(card.ID); len(now.Buttons) == 0 {
		t.Errorf("the card was answered: %s", now.Text)
	}
	testbed.HasNot(t, fmt.Sprint(model.Requests(), s.phone.FromBot(), s.Journal()), "9 0 7", string(wire.AnswerCard), string(wire.TryPIN), " "+string(wire.Panic)+" ")

	t.Log("The cage has no network, sees nothing else, and keeps what it writes in memory.")
	s.whisper(fmt.Sprintf(`echo found $(head -c 4 "$wav") $(stat -f -c %%T "$wav" "$TMPDIR") $(grep -c : /proc/self/net/dev) $(grep core /proc/self/limits) $(ls %s %s 2>/dev/null | wc -l)`, s.file, s.Home))
	// The kernel ignores any limit but one byte when it pipes a core dump to a program.
	testbed.Has(t, s.Run("", "chat", "--voice", s.file), "“found RIFF tmpfs tmpfs 1 Max core file size 1 1 bytes 0”")
	s.whisper(`cp "$wav" "$2.wav"`)
	refused(s.file, "was stopped for trying to change")

	t.Log("Whisper ends with /stop, with the Worker and with the Warden.")
	isRunning := s.hang()
	hasEnded := func() bool { return !isRunning() }
	s.send()
	testbed.Await(t, "whisper runs", isRunning)
	s.phone.Ask("/stop", "Stopped.")
	testbed.Await(t, "whisper has ended", hasEnded)

	note := s.send()
	testbed.Await(t, "whisper runs", isRunning)
	s.hasLeftNoAudio()
	s.whisper("echo once more")
	testbed.Must(t, syscall.Kill(s.Worker(), syscall.SIGKILL))
	s.phone.After(note, "Heard once more")
	testbed.Await(t, "whisper has ended", hasEnded)

	s.hang()
	note = s.send()
	testbed.Await(t, "whisper runs", isRunning)
	testbed.Must(t, syscall.Kill(s.Relay(), syscall.SIGKILL))
	s.Stop(syscall.SIGKILL)
	testbed.Await(t, "whisper has ended", hasEnded)
	s.hasLeftNoAudio()
	s.Start()
	s.phone.After(note, "could not pass that voice note on")

	s.Chat("/panic")
	testbed.Await(t, "the next Worker answers a note", func() bool { return strings.Contains(s.phone.After(s.send(), "").Text, "Aromba is cut off") })
	testbed.HasNot(t, s.phone.After(s.send(), "Aromba is cut off").Text, "type it")
}

func TestVoiceAssets(t *testing.T) {
	t.Parallel()
	const model = "echo hello from the asset\n"
	var isForged atomic.Bool
	var downloads atomic.Int32
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		fmt.Fprint(w, map[string]string{"/whisper": standInWhisper, "/model": map[bool]string{false: model, true: strings.ToUpper(model)}[isForged.Load()]}[r.URL.Path])
	}))
	defer host.Close()
	asset := func(name, content string) release.Asset {
		return release.Asset{URL: host.URL + "/" + name, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content))}
	}
	bed := testbed.New(t)
	testbed.Must(t, bundling.AddVoice(bed.Release, release.Voice{AMD64: asset("whisper", standInWhisper), ARM64: asset("whisper", standInWhisper), Model: asset("model", model)}, runtime.GOARCH))
	note := testbed.Write(t, bed.Start().Folder, "note.ogg", string(testbed.VoiceNote(t, "Hello")))
	said := func(arguments ...string) string {
		output, _ := bed.Try("", arguments...)
		return output
	}
	keeps := func(want string) {
		t.Helper()
		kept, _ := filepath.Glob(bed.Home.Assets() + "/*/*")
		unchecked, _ := filepath.Glob(bed.Home.Skills() + "/*")
		if got := strings.ReplaceAll(strings.Join(append(kept, unchecked...), " "), bed.Home.Assets()+"/voice/", ""); got != want {
			t.Errorf("the Warden keeps %q, want %q", got, want)
		}
	}

	isForged.Store(true)
	testbed.Has(t, said("skill", "on", "voice"), "Downloading model, 26 B, from "+host.Listener.Addr().String(), "not the one in the manifest")
	testbed.Has(t, said("chat", "--voice", note), "the voice skill is off")
	keeps("")

	isForged.Store(false)
	var progress string
	client := wire.NewClient(bed.Home.WardenForRoot())
	defer client.Close()
	testbed.Must(t, wire.BringAssets.Stream(t.Context(), client, wire.SkillName{Skill: "voice"}, func(step wire.Step, _ []byte) bool {
		progress += step.Progress
		return !step.Done
	}))
	testbed.Has(t, progress, "downloading model: 0 B of 26 B", "downloading whisper: ")
	testbed.HasNot(t, bed.Run("", "skill", "on", "voice"), "Downloading", "needs")
	testbed.Has(t, said("chat", "--voice", note), "I heard: “hello from the asset”")
	if open, _ := wire.Hosts.Send(t.Context(), client, wire.None{}); len(open) > 0 {
		t.Errorf("%q stay open", open)
	}

	testbed.Write(t, bed.Home.Assets(), "voice/model", strings.Replace(model, "hello", "hullo", 1))
	testbed.Has(t, said("chat", "--voice", note), "its model is gone, changed or out of date", "aromba skill on voice")
	bed.Run("", "skill", "on", "voice")
	testbed.Has(t, said("chat", "--voice", note), "hello from the asset")

	// The owner's own model takes the asset's place.
	bed.Run("", "skill", "set", "voice", "model", testbed.Write(t, bed.Folder, "mine", "echo hello from mine\n"))
	bed.Run("", "skill", "on", "voice")
	testbed.Has(t, said("chat", "--voice", note), "hello from mine")
	keeps("whisper")
	bed.Run("", "skill", "off", "voice")
	if keeps(""); downloads.Load() != 4 {
		t.Errorf("there were %d downloads, want the model three times and whisper once", downloads.Load())
	}
}
