package chore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
)

const (
	whisperTime = 10 * time.Minute
	noteFile    = "note.wav"
	// notFound is the status of a program whose libraries are missing.
	notFound = 127
	// illegalInstruction is that of one which needs a newer processor.
	illegalInstruction = 128 + int(unix.SIGILL)
)

// The prompt makes whisper likelier to spell a server's words right.
const whisperScript = `exec "$AROMBA_WHISPER" --model "$AROMBA_MODEL" --language "$AROMBA_LANGUAGE" --prompt "$AROMBA_WORDS" \
	--no-prints --no-timestamps --file ` + cage.FilesFolder + "/" + noteFile + "\n"

// Whisper returns the job that transcribes a note. Its program and its model are each the voice
// skill's setting of that name if the owner has saved one, and otherwise its asset.
func Whisper(settings map[string][]string, assets map[string]manifests.Asset, folder string) (Job, error) {
	header := &manifests.Chore{Name: "whisper", IsTool: true, Network: new(false), Timeout: whisperTime, Shell: "/bin/sh", Script: []byte(whisperScript)}
	job := Job{Chore: &Chore{Chore: header, Origin: Ours, Skill: wire.VoiceSkill}, Values: map[string]string{
		"language": strings.ToLower(strings.Join(settings["language"], "")), "words": strings.Join(settings["words"], ", ")}}
	var unset []string
	for _, part := range []string{"whisper", "model"} {
		if _, isAsset := assets[part]; len(settings[part]) > 0 {
			job.Values[part], header.Reads = settings[part][0], append(header.Reads, settings[part][0])
		} else if isAsset {
			job.Values[part], job.Assets = assetsFolder+"/"+part, folder
		} else {
			unset = append(unset, fmt.Sprintf("aromba skill set voice %s PATH", part))
		}
	}
	if len(unset) > 0 {
		return job, wire.Errorf(wire.Missing, "this build of Aromba brings no whisper. Install whisper.cpp and a model, and say where they are, in a terminal on the server:\n%s", strings.Join(unset, "\n"))
	}
	var err error
	job.Values["whisper"], err = whisperIn(job.Values["whisper"])
	return job, err
}

// whisperIn finds the program in a folder that it was installed or built in.
func whisperIn(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil
	}
	for _, inside := range []string{"whisper-cli", "bin/whisper-cli", "build/bin/whisper-cli"} {
		if _, err := os.Stat(filepath.Join(path, inside)); err == nil {
			return filepath.Join(path, inside), nil
		}
	}
	return "", wire.Errorf(wire.Missing, "there is no whisper-cli in %s, nor in its bin or build/bin; name its place with \"aromba skill set voice whisper PATH\"", Shown(path))
}

// Transcribe runs a job of [Whisper]'s as a tool, and returns what it printed. The sound is one of
// the cage's files, which like its scratch folder are in memory and end with it.
func (r Runner) Transcribe(ctx context.Context, job Job, wav []byte) (string, error) {
	r.files = map[string][]byte{noteFile: wav}
	exit, text, outcome, err := r.RunTool(ctx, job, nil)
	lines := strings.Split(exit.Stderr, "\n")
	complaint := lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") }))]
	program := job.Values["whisper"]
	isAlone := slices.Contains(job.Reads, program)
	installed, inBin := strings.CutSuffix(filepath.Dir(program), "/bin")
	if !inBin {
		installed = "FOLDER"
	}
	switch {
	case err != nil:
		return "", err
	// A file with several names, as conda installs them, is never given to a cage by itself.
	case isAlone && hasSeveralNames(program), isAlone && exit.Status == notFound && strings.Contains(complaint, "shared libraries"):
		return "", fmt.Errorf("whisper cannot run by itself, and its cage has only what the setting names. Name the folder that it is installed in:\n"+
			"aromba skill set voice whisper %s", Shown(installed))
	case len(outcome.Skipped) > 0:
		return "", fmt.Errorf("whisper cannot be given %s; copy it elsewhere, and name that with \"aromba skill set voice\"", outcome.Skipped[0])
	case outcome.Stopped == cage.TooLong:
		return "", fmt.Errorf("whisper was stopped after %.0f minutes; send a shorter note, or set a smaller model", whisperTime.Minutes())
	case outcome.Stopped == cage.TooMuchMemory:
		return "", fmt.Errorf("whisper %s; set a smaller model with \"aromba skill set voice model PATH\"", outcome.Failure(job))
	case outcome.Stopped == cage.Violation:
		return "", fmt.Errorf("whisper was stopped for trying to change %s; check that it is whisper.cpp's whisper-cli", Shown(outcome.Cause))
	case exit.More:
		return "", fmt.Errorf("whisper printed far more than a transcript; check that %s is whisper.cpp's whisper-cli", Shown(program))
	case outcome.Stopped != "":
		return "", fmt.Errorf("whisper %s", outcome.Failure(job))
	case exit.Status == illegalInstruction:
		return "", errors.New("whisper was built for another processor than this server's; build whisper.cpp here, and name its folder with \"aromba skill set voice whisper PATH\"")
	// It ends with 0 when it does not know a flag or a language.
	case exit.Status != 0, len(text) == 0 && strings.HasPrefix(complaint, "error"):
		return "", fmt.Errorf("whisper failed (%.200s); check its model and language, which \"aromba skill show voice\" shows", cmp.Or(complaint, fmt.Sprint("status ", exit.Status)))
	}
	return string(text), nil
}

func hasSeveralNames(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Nlink > 1
}
