package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aromba/internal/author"
	"aromba/internal/wire"
	"aromba/warden/packages"
)

const downloadTime = 5 * time.Minute

// takeSource reads what a source holds, once, for the Warden. It builds and runs none of it.
func takeSource(ctx context.Context, ask *wire.Install) (err error) {
	open := func(suffix string) (io.ReadCloser, error) { return openRegular(ask.Source + suffix) }
	if strings.Contains(ask.Source, "://") {
		address, err := url.Parse(ask.Source)
		// The source is remembered, shown and journaled, so it must hold no password or token.
		if err != nil || address.Scheme != "https" || address.User != nil || address.RawQuery != "" {
			return errors.New("a package's address begins with https://, and has no password or ? in it; otherwise download it and its signature first")
		}
		address.Fragment = ""
		ask.Source = address.String()
		open = func(suffix string) (io.ReadCloser, error) { return download(ctx, ask.Source+suffix) }
	} else if ask.Source, err = filepath.Abs(ask.Source); err != nil {
		return err
	} else if info, err := os.Stat(ask.Source); err != nil {
		return fmt.Errorf("%w; name a package, a skill's folder or an https:// address", err)
	} else if info.IsDir() {
		files, err := author.Read(ask.Source)
		if err == nil {
			ask.Package, err = files.Pack(false)
		}
		return err
	}
	read := func(suffix string, most int64) ([]byte, error) {
		source, err := open(suffix)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		content, err := io.ReadAll(io.LimitReader(source, most+1))
		if int64(len(content)) > most {
			err = fmt.Errorf("%s%s is over the limit of %d KiB; tell its author", ask.Source, suffix, most>>10)
		}
		return content, err
	}
	if ask.Package, err = read("", packages.MaxPackage); err != nil {
		return err
	}
	ask.Signature, err = read(packages.SignatureSuffix, packages.MaxSignature)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(ask.Signature) == 0 {
		if _, err := packages.Unpack(ask.Package); err != nil {
			return err
		}
		return fmt.Errorf("the package has no signature; that belongs beside it, as %s%s", ask.Source, packages.SignatureSuffix)
	}
	return err
}

func openRegular(path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; name a package or a skill's folder", path)
	}
	return os.Open(path)
}

func download(ctx context.Context, address string) (io.ReadCloser, error) {
	client := http.Client{Timeout: downloadTime, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Scheme != "https" || len(earlier) > 10 {
			return errors.New("it is redirected away from HTTPS, or without end")
		}
		return nil
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// A server may call a package gzipped, and it must not be unpacked on the way.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s could not be downloaded (%w); check the address, or download the package and its signature yourself",
			address, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w; check the address", address, fs.ErrNotExist)
	}
	return nil, fmt.Errorf("%s answered with status %d; check the address, or try again later", address, response.StatusCode)
}
