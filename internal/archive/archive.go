// Package archive reads and writes the tar.gz files in which skills, releases and backups travel.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// A Writer makes the same bytes from the same files, whoever runs it and whenever.
type Writer struct {
	zipped  *gzip.Writer
	entries *tar.Writer
}

// NewWriter starts an archive. Not to compress is quicker.
func NewWriter(to io.Writer, compress bool) Writer {
	if compress {
		return newWriter(to, gzip.DefaultCompression)
	}
	return newWriter(to, gzip.NoCompression)
}

// NewQuickWriter is for an archive that someone waits for and nobody downloads.
func NewQuickWriter(to io.Writer) Writer { return newWriter(to, gzip.BestSpeed) }

func newWriter(to io.Writer, level int) Writer {
	zipped, _ := gzip.NewWriterLevel(to, level) // each of the levels is valid
	return Writer{zipped, tar.NewWriter(zipped)}
}

// Add adds a file, or a folder if the name ends in a slash.
func (w Writer) Add(name string, mode fs.FileMode, content []byte) error {
	return w.Copy(name, mode, int64(len(content)), bytes.NewReader(content))
}

// Copy is Add for a file that may not fit in memory.
func (w Writer) Copy(name string, mode fs.FileMode, size int64, content io.Reader) error {
	header := &tar.Header{Name: name, Size: size, Mode: int64(mode), ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR}
	if err := w.entries.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyN(w.entries, content, size)
	return err
}

func (w Writer) Close() error { return errors.Join(w.entries.Close(), w.zipped.Close()) }

// What [Walk] refuses, for its callers to put in their own words.
var (
	ErrNotGzip  = errors.New("it is not a tar.gz")
	ErrTooLarge = errors.New("it expands to over the limit")
	ErrTooMany  = errors.New("it has too many entries")
	ErrTrailing = errors.New("it has more data after its end")
)

// Walk calls each for every entry, and then checks that the archive ends as it should.
func Walk(from io.Reader, maxBytes int64, maxEntries int, each func(*tar.Header, io.Reader) error) error {
	packed := bufio.NewReader(from)
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return ErrNotGzip
	}
	unzipped.Multistream(false)
	// The cap is on the stream, so that it holds for headers and padding too.
	stream := &io.LimitedReader{R: unzipped, N: maxBytes + 1}
	if err = walkEntries(tar.NewReader(stream), maxEntries, each); err == nil {
		_, err = io.Copy(padding{}, stream) // this also reaches gzip's checksum
	}
	if stream.N == 0 {
		return ErrTooLarge
	} else if err != nil {
		return err
	}
	if _, err := packed.ReadByte(); err == nil {
		return ErrTrailing
	}
	return nil
}

func walkEntries(entries *tar.Reader, most int, each func(*tar.Header, io.Reader) error) error {
	for range most + 1 {
		header, err := entries.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(header, entries); err != nil {
			return err
		}
	}
	return ErrTooMany
}

// padding takes the zeros with which tar fills its last block, and nothing else.
type padding struct{}

func (padding) Write(data []byte) (int, error) {
	if bytes.Count(data, []byte{0}) < len(data) {
		return 0, ErrTrailing
	}
	return len(data), nil
}

// Fault says what keeps an entry from being a plain file or folder within its owner's folder, if anything.
func Fault(header *tar.Header, owner string) string {
	sparse := header.Typeflag == tar.TypeGNUSparse
	for key := range header.PAXRecords {
		sparse = sparse || strings.HasPrefix(key, "GNU.sparse.")
	}
	switch kind := header.Typeflag; {
	case strings.HasPrefix(header.Name, "/"), slices.Contains(strings.Split(header.Name, "/"), ".."):
		return "leads out of the " + owner + "'s folder"
	case kind == tar.TypeSymlink, kind == tar.TypeLink:
		return "is a link"
	case kind == tar.TypeChar, kind == tar.TypeBlock, kind == tar.TypeFifo:
		return "is a device or a pipe"
	case sparse:
		return "is a sparse file"
	case kind != tar.TypeReg && kind != tar.TypeDir:
		return "is not a plain file"
	}
	return ""
}
