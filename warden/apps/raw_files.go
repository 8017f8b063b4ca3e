package apps

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"aromba/manifests"
)

// nginx finds a file by putting $uri after a folder. It cleans a visitor's $uri, but none that the
// configuration makes. So all here keeps one thing true: $uri begins with / and has no ".." in it.

const aPath = `/[\w.~@/-]*`

// inFolder returns the whole path for one that lies within the app's folder, or is relative to it.
func (r *rawText) inFolder(written string) (string, error) {
	name, err := manifests.CleanAppPath(written)
	if err != nil {
		return "", err
	} else if r.App.Workdir == "" && r.App.Source == "" {
		return "", errors.New("the app has no folder of its own; add a workdir, or take this out")
	} else if !path.IsAbs(name) {
		name = path.Join(r.Folder(), name)
	} else if r.App.Source != "" || !manifests.Within(name, r.Folder()) {
		return "", fmt.Errorf("%s is not in the app's own folder; name a path relative to that", name)
	}
	r.paths = append(r.paths, named[string]{name, r.place()})
	return name, nil
}

var errOnePath = errors.New("it takes one path; put that in quotes")

func (r *rawText) root(values []string, _ scope) (err error) {
	if len(values) != 1 {
		return errOnePath
	}
	values[0], err = r.inFolder(values[0])
	return err
}

func (r *rawText) alias(values []string, in scope) error {
	hasSlash := strings.HasSuffix(values[0], "/")
	switch err := r.root(values, in); {
	case err != nil:
		return err
	case in.isPattern():
		return errors.New("under a pattern an alias needs captures, which could leave the folder; use root, or a plain location")
	case strings.HasSuffix(in.path, "/") && (hasSlash || values[0] == r.Folder()):
		values[0] += "/"
	// Or /docs../ would be the folder above, and /docs-old/ the one beside it.
	case hasSlash || values[0] == r.Folder():
		return errors.New("a visitor could leave this folder; end both the location and the alias with /")
	}
	return nil
}

func (r *rawText) tryFiles(values []string, _ scope) error {
	for i, value := range values {
		if i < len(values)-1 && !isWithinRoot(value) {
			return errLeaves(value)
		}
	}
	if last := &values[len(values)-1]; !matches(`=\d{3}`, *last) {
		return r.goesOn(last)
	}
	return nil
}

func (r *rawText) errorPage(values []string, in scope) error {
	if last := &values[len(values)-1]; !matches(`https?://.*`, *last) {
		return r.goesOn(last)
	}
	return r.texts(values, in)
}

// goesOn judges where a request is sent next, within nginx.
func (r *rawText) goesOn(target *string) error {
	file, _, _ := strings.Cut(strings.Replace(*target, "$is_args$args", "?", 1), "?")
	if !matches(`@\w+`, *target) && !isWithinRoot(file) || !matches(`|\?.*|\$is_args\$args`, (*target)[len(file):]) {
		return errLeaves(*target)
	}
	return r.storedText(target)
}

func isWithinRoot(file string) bool {
	return !strings.Contains(file, "..") && matches(aPath+`|(`+aPath+`)?\$(uri|\{uri\})(\.\w[\w.-]*)?(`+aPath+`)?`, file)
}

func errLeaves(value string) error {
	return fmt.Errorf("%.80q could lead out of the app's folder; write a path that begins with / or $uri, with no other variable", value)
}

func (r *rawText) rewrite(values []string, in scope) error {
	if len(values) < 2 || len(values) > 3 {
		return errors.New("it takes a pattern, a path and a flag; put each in a word of its own")
	}
	pattern, target, flag := &values[0], &values[1], strings.Join(values[2:], "")
	if err := r.pattern(pattern); err != nil {
		return err
	} else if flag == "redirect" || flag == "permanent" || matches(`(https?|\$scheme)://.*`, *target) {
		return r.texts(values[1:], in)
	}
	file, query, hasQuery := strings.Cut(*target, "?")
	counts, err := r.text(&query)
	switch start, hasCapture := strings.CutSuffix(file, "$1"); {
	case err != nil:
		return err
	// nginx adds the old query to the new, so one that held it would double.
	case hasQuery && (flag == "" || counts[fromQuery]+counts[fromSet]+counts[fromMap] > 0):
		return errors.New("a new query needs the flag last or break, and can hold captures but not the old query; change it")
	case strings.Contains(file, ".."):
	case !hasCapture && matches(aPath, file):
		return r.texts(values[1:2], in)
	case hasCapture && takesWholeNames(*pattern, start):
		// Without this a capture would stop at a newline, and so could end in ".."
		*pattern = "(?s)" + *pattern
		return r.texts(values[1:2], in)
	}
	return errors.New("a capture could lead out of the app's folder, unless it is all the rest of the path; write it like: rewrite ^/old/(.*)$ /new/$1 last;")
}

// takesWholeNames reports whether a pattern's capture, put after start, can only be whole names of the old path.
func takesWholeNames(pattern, start string) bool {
	parts := compiled(`^\^(?:/[\w~@-]+)*(/\(|\(/)\.[*+]\)\$?$`).FindStringSubmatch(pattern)
	return parts != nil && (parts[1] == "/(" && matches(`(`+aPath+`)?/`, start) || parts[1] == "(/" && matches(`(`+aPath+`)?`, start))
}
