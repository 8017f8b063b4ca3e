package telegram

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
)

// An Attachment is a file that Telegram holds. Its Size is zero if Telegram does not tell it.
type Attachment struct {
	ID   string `json:"file_id"`
	Size int64  `json:"file_size"`
}

// GetFile downloads an attachment, but no more than its first so many bytes.
func (c *Client) GetFile(ctx context.Context, id string, most int64) ([]byte, error) {
	const method = "getFile"
	var file struct {
		Path string `json:"file_path"`
	}
	if err := c.call(ctx, method, fields{"file_id": id}, &file); err != nil {
		return nil, err
	} else if !filepath.IsLocal(file.Path) { // a Bot API in its local mode names a place on its own disk
		return nil, c.failed(method, BadRequest, "it gave no address for the file")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/file/bot"+c.token+"/"+(&url.URL{Path: file.Path}).EscapedPath(), nil)
	if err != nil {
		return nil, c.interrupted(ctx, method, NotSent, err)
	}
	response, err := c.http.Do(get)
	if err != nil {
		return nil, c.interrupted(ctx, method, Unknown, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, c.failed(method, Unknown, fmt.Sprintf("the download was answered with status %d", response.StatusCode))
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, most))
	if err != nil {
		return nil, c.interrupted(ctx, method, Unknown, err)
	}
	return content, nil
}
