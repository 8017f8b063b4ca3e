package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/voice"
)

func init() {
	benchmarks = append(benchmarks, benchmark{"voice/note", "ms", func() (float64, float64, error) { return onInstance(onDisk, voiceNote) }})
}

// voiceNote times a note of 10 s from its Opus to its transcript, against bare whisper.cpp on its
// WAV with the same flags. They take turns, so that a change of load falls on both.
func voiceNote(instance *testbed.Instance) (ours, peer float64, err error) {
	const rounds, length = 3, 10 * 2 * wire.SampleRate
	folder, model, err := testbed.Whisper()
	if err != nil {
		return 0, 0, err
	}
	spoken, speakError := testbed.Speak("The shop has been slow since this morning. How full is the disk, and which service uses the most memory? Tell me if anything has failed.")
	long, encodeError := testbed.Opus(spoken)
	samples, decodeError := voice.Decode(long)
	wav, path := wire.WAV(append(samples, make([]byte, length)...)[:length]), filepath.Join(string(instance.Home), "note.wav")
	note, err := testbed.Opus(wav, "--speech", "--bitrate", "32")
	if err := errors.Join(speakError, encodeError, decodeError, err, instance.Up(), os.WriteFile(path, wav, 0o600)); err != nil {
		return 0, 0, err
	}
	for _, words := range [][]string{{"set", "voice", "whisper", folder}, {"set", "voice", "model", model}, {"set", "voice", "words", "server"}, {"on", "voice"}} {
		if err := instance.Command(append([]string{"skill"}, words...)...).Run(); err != nil {
			return 0, 0, err
		}
	}
	worker := wire.NewClient(instance.Home.WorkerForRoot())
	var ourTimes, peerTimes []time.Duration
	for range rounds {
		ourTime, ourError := median(1, func() error {
			_, err := wire.Hear.Send(context.Background(), worker, wire.VoiceNote{Audio: note})
			return err
		})
		peerTime, peerError := median(1, exec.Command(filepath.Join(folder, "bin/whisper-cli"),
			"--model", model, "--language", "en", "--prompt", "server", "--no-prints", "--no-timestamps", "--file", path).Run)
		if err := errors.Join(ourError, peerError); err != nil {
			return 0, 0, err
		}
		ourTimes, peerTimes = append(ourTimes, ourTime), append(peerTimes, peerTime)
	}
	slices.Sort(ourTimes)
	slices.Sort(peerTimes)
	return milliseconds(ourTimes[rounds/2]), milliseconds(peerTimes[rounds/2]), nil
}
