package heartbeat

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	edge.Try(t, maxAddress, "2000 bytes", func(size int) error { return Send(t.Context(), server.URL+"/"+edge.Letters(size-len(server.URL)-1)) })
}
