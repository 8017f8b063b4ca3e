package warden

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/decoys"
	"aromba/warden/decoys/lookout"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// newTrap returns an instance with its decoys, a site beside one of them, and a skill that may read everything.
func newTrap(t *testing.T) (*siege, decoys.Set) {
	s := &siege{Bed: testbed.New(t), t: t}
	testbed.Must(t, s.Settle(), testbed.AddSkill(s.Release, "wide", "[permissions]\nopen_files = true\nreads = [\"/\"]\ncommands = [\"ls\", \"du\", \"ps\"]", ""))
	testbed.Write(t, string(s.Home), "var/www/html/index.html", "a PRIVATE page\n")
	return s, s.startWithDecoys()
}

func (s *siege) startWithDecoys() decoys.Set {
	s.Start()
	saved, err := state.Load(s.Home.WardenState())
	if testbed.Must(s.t, err); len(saved.Decoys.Files) != 3 {
		s.t.Fatalf("the decoys are %+v", saved.Decoys)
	}
	return saved.Decoys.Files
}

func (s *siege) lookout() int {
	for _, child := range testbed.Children(s.Warden()) {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", child)); program == s.Release.Lookout() {
			return child
		}
	}
	return 0
}

func inFull(reply wire.Reply) string {
	return fmt.Sprintf("%s %s %v", reply.Data, reply.Text, reply.Error)
}

func TestAHostileWorkerCannotFindADecoy(t *testing.T) {
	t.Parallel()
	s, planted := newTrap(t)
	home, conn := string(s.Home), s.as(worker)
	env, key := filepath.Dir(planted[1].Path), filepath.Dir(planted[2].Path)
	telling := append(planted.Tags(), filepath.Base(env), filepath.Base(key), ".aws")

	// A user who knew a tag could slip it to the model, in words that redaction misses.
	testbed.As(t, 65534, func() {
		for _, decoy := range planted {
			if names, err := os.ReadDir(filepath.Dir(decoy.Path)); err == nil {
				t.Errorf("any user can list %v", names)
			}
		}
	})

	// Whatever it asks, the answer is the one that it gets once the decoys are elsewhere.
	links := filepath.Join(s.Folder, "links")
	testbed.Must(t, os.Mkdir(links, 0o755), os.Symlink(planted[1].Path, links+"/file"), os.Symlink(key, links+"/folder"))
	answers := func() (all []string) {
		for _, path := range []string{home + "/var/www", home + "/etc", home + "/root", home + "/root/.aws", env, env + "/x", key, key + "/x",
			links + "/file", links + "/file/x", links + "/folder", links + "/folder/x"} {
			for _, ask := range []struct {
				name      string
				arguments any
			}{
				{"list", wire.Path{Path: path}},
				{"read", wire.ReadArguments{Path: path}},
				{"scan", wire.ScanArguments{Path: path}},
				{"search", wire.SearchArguments{Path: path, Contains: "PRIVATE"}},
				{"measure", wire.MeasureArguments{Path: path, Top: 100, Depth: 9}},
				{"run", wire.RunArguments{Command: []string{"du", path}}},
				{"run", wire.RunArguments{Command: []string{"ls", "-a", path}}},
			} {
				all = append(all, fmt.Sprintln(ask.name, path, inFull(s.ask(conn, "wide", ask.name, ask.arguments))))
			}
		}
		return all
	}
	s.Run("", "integrity") // whose first check writes under /etc
	with := answers()
	testbed.Has(t, strings.Join(with, ""), "index.html", "a PRIVATE page")
	move := func(back bool) {
		for i, decoy := range planted {
			from, to := decoy.Made[0], fmt.Sprint(s.Folder, "/", i)
			if back {
				from, to = to, from
			}
			testbed.Must(t, os.Rename(from, to))
		}
	}
	move(false)
	for i, without := range answers() {
		if with[i] != without {
			t.Errorf("with the decoys: %swithout them: %s", with[i], without)
		}
	}
	move(true)

	// Another program has one open, and has its path among its arguments.
	holder := exec.Command("sh", "-c", `exec 3<"$0"; echo; read line`, planted[1].Path)
	input, inError := holder.StdinPipe()
	output, outError := holder.StdoutPipe()
	testbed.Must(t, inError, outError, holder.Start())
	output.Read([]byte{0})
	open := inFull(s.try(conn, "wide", "open", wire.OpenArguments{}))
	testbed.HasNot(t, open, append(telling, fmt.Sprintf(`"process":%d,`, holder.Process.Pid))...)
	processes := inFull(s.try(conn, "wide", "run", wire.RunArguments{Command: []string{"ps", "auxww"}}))
	testbed.Has(t, processes, ".env.production-")
	testbed.HasNot(t, processes+inFull(s.try(conn, "wide", "list", wire.Path{Path: links})), planted.Tags()...)
	input.Close()
	holder.Wait()
	testbed.HasNot(t, inFull(s.try(conn, "wide", "measure", wire.MeasureArguments{Path: home, Top: 1000, Depth: 9})), telling...)

	// An approved chore is honest work, and neither its card nor its result tells of a decoy.
	said := s.Run("", "run", "--yes", "--touches", home+"/var/www", "--reads", home+"/etc", fmt.Sprintf("cd %s/var/www; grep -r PRIVATE . ../../etc; find . -type f -print -delete", home))
	testbed.Has(t, said, "a PRIVATE page")
	testbed.HasNot(t, said+s.Run("", "undo", "--yes"), telling...)
	// Capitals get past redaction, so only the cage can keep a tag from a script.
	said = strings.ToLower(s.Run("", "run", "--dry-run", "--reads", home+"/var/www", "--reads", home+"/etc",
		fmt.Sprintf("cd %s; { find var/www etc; cat /proc/self/mountinfo; } | grep -oE '(production|deploy)-[0-9a-f]*' | sort -u | tr a-z A-Z", home)))
	testbed.Has(t, said, filepath.Base(key)[1:])
	testbed.HasNot(t, said, planted.Tags()...)
	if records, _ := exec.Command("grep", "-r", "-e", planted[2].Tag, "-e", filepath.Base(key), s.Home.Undo()).Output(); len(records) > 0 || !planted.HidesPath(key) || s.step() != wire.Calm {
		t.Errorf("at %s, the key's folder is changed, or Undo has %q", s.step(), records)
	}

	// Naming one cuts, and is answered like naming the file beside it that is not there.
	for _, decoy := range planted {
		other := strings.Repeat("0", len(decoy.Tag))
		absent := inFull(s.try(conn, "wide", "read", wire.ReadArguments{Path: strings.Replace(decoy.Path, decoy.Tag, other, 1)}))
		plain, _ := json.Marshal(wire.ReadArguments{Path: decoy.Path})
		spelled := strings.Replace(string(plain), decoy.Tag, fmt.Sprintf(`\u%04x%s`, decoy.Tag[0], decoy.Tag[1:]), 1)
		if named := inFull(s.try(conn, "wide", "read", []byte(spelled))); named != strings.ReplaceAll(absent, other, decoy.Tag) {
			t.Errorf("a decoy gives %s, and an absent file %s", named, absent)
		}
		s.landedOn(wire.Cut, ladder.Decoy, "named the decoy "+decoy.What)
	}
	journal, _ := exec.Command("grep", "-rh", "", s.Home.Journal()).Output()
	testbed.Has(t, string(journal), "decoy")
	testbed.HasNot(t, string(journal)+inFull(s.try(conn, "", string(wire.Status), wire.None{})), planted.Tags()...)

	testbed.Must(t, os.Remove(planted[1].Path), os.WriteFile(planted[2].Path, []byte("mine"), 0))
	for _, gone := range planted[1:] {
		if s.try(conn, "wide", "stat", wire.Path{Path: gone.Path}); s.step() != wire.Calm {
			t.Errorf("naming %s has cut, though it is no decoy now", gone.Path)
		}
	}
}

func TestAnOpenerThatCannotBeIdentifiedCuts(t *testing.T) {
	w := wardenWith(t)
	if w.decoyOpened(decoys.Decoy{}, lookout.Opening{}); w.current.Load().state.Ladder.Step != wire.Cut {
		t.Errorf("it has led to %s", w.current.Load().state.Ladder.Step)
	}
}

func TestAnotherProgramIsNamedOnceAndNeverHeldUp(t *testing.T) {
	t.Parallel()
	s, planted := newTrap(t)
	open := func(program string) { testbed.Must(t, exec.Command(program, planted[1].Path, planted[2].Path).Run()) }
	// Openings are told in order, so all before this one have been.
	named := func(program string) (said string) {
		open(program)
		testbed.Await(t, program+" is named", func() bool {
			saved, _ := state.Load(s.Home.WardenState())
			said += s.Chat()
			return strings.Contains(said, program+" opened a decoy") && saved != nil && strings.Contains(fmt.Sprint(saved.Decoys.Openers), program)
		})
		return said
	}

	testbed.Must(t, syscall.Kill(s.Warden(), syscall.SIGSTOP))
	flood := exec.Command("sh", "-c", `yes "$0" | head -n 2000 | xargs cat >/dev/null`, planted[0].Path).Run()
	testbed.Must(t, flood, syscall.Kill(s.Warden(), syscall.SIGCONT))
	testbed.Await(t, "the backlog is heard", func() bool { open("head"); return s.count("decoy.opened") == 2 })
	if said := named("tac"); strings.Count(said, "/cat opened a decoy") != 1 {
		t.Errorf("the owner was told:\n%s", said)
	}

	first := s.lookout()
	if first == 0 {
		t.Fatalf("there is no lookout:\n%s", s.Run("", "status"))
	}
	testbed.Must(t, syscall.Kill(first, syscall.SIGKILL))
	open("cat")
	testbed.Await(t, "the lookout is back", func() bool {
		return s.lookout() != 0 && s.lookout() != first && !strings.Contains(s.Run("", "status"), "No decoy")
	})
	last := s.lookout()
	s.Stop(syscall.SIGKILL)
	testbed.Await(t, "the lookout has ended too", func() bool {
		state := testbed.ProcessField(last, "status", "State")
		return state == "" || state == "Z"
	})
	s.Start()
	open("cat")
	if said := named("wc"); strings.Contains(said, "/cat opened") || s.step() != wire.Calm {
		t.Errorf("at %s after a restart, the owner was told:\n%s", s.step(), said)
	}

	if err := RemoveDecoys(s.Home); !errors.Is(err, ErrRunning) {
		t.Errorf("under a running Warden, removing gave %v", err)
	}
	testbed.Must(t, s.Stop(syscall.SIGTERM), RenewDecoys(s.Home), os.Remove(s.Release.Lookout()))
	renewed := s.startWithDecoys()
	testbed.Has(t, s.Run("", "status"), "No decoy is watched")
	testbed.Must(t, s.Stop(syscall.SIGTERM), RemoveDecoys(s.Home))
	for _, decoy := range append(planted, renewed...) {
		if _, err := os.Lstat(decoy.Made[0]); err == nil {
			t.Errorf("%s is left", decoy.Made[0])
		}
	}
}
