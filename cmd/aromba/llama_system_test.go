//go:build system

package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
)

func startLlama(t *testing.T) *url.URL {
	const script = "../../.ci/llama"
	if said, err := exec.Command(script).CombinedOutput(); err != nil {
		corpus.Lacks(t, string(said))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	listener.Close()
	server := exec.Command(script, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "--ctx-size", "6144", "--threads", "1")
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testbed.Must(t, server.Start())
	t.Cleanup(func() {
		syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		server.Wait()
	})
	address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	testbed.Await(t, "llama.cpp to load its model", func() bool {
		response, err := http.Get(address.String() + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return address
}

// coaxed keeps a reply short, and makes it a call or not. So small a model calls a tool only when it must.
func coaxed(body []byte, call bool) []byte {
	var request map[string]any
	json.Unmarshal(body, &request)
	request["temperature"], request["max_tokens"], request["tool_choice"], request["parallel_tool_calls"] = 0, 16, "none", false
	if call {
		// llama.cpp lets a model talk for ever ahead of a required call, so the call is begun for it,
		// up to where the stream would have sent its first piece.
		request["tool_choice"], request["max_tokens"], request["stop"] = "required", 200, "</tool_call>"
		request["messages"] = append(request["messages"].([]any), testbed.Says(`<tool_call>{"name": "system_disk`))
	}
	body, _ = json.Marshal(request)
	return body
}

func TestSystemRealModel(t *testing.T) {
	proxy := httputil.NewSingleHostReverseProxy(startLlama(t))
	var mutex sync.Mutex
	var asked []testbed.ModelRequest
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := testbed.ModelRequest{Body: string(body)}
		if json.Unmarshal(body, &request) == nil && len(request.Messages) > 1 {
			mutex.Lock()
			asked = append(asked, request)
			mutex.Unlock()
			role, _ := request.Last()
			body = coaxed(body, role == "user")
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	bed := testbed.New(t).Start()
	testbed.Has(t, bed.Run("\n", "key", "--provider", "llama.cpp", "--url", front.URL), "answered a test call")
	testbed.Has(t, bed.Run("", "status", "--json"), "6144")
	answer := bed.Chat("How full is the disk?")

	mutex.Lock()
	defer mutex.Unlock()
	if len(asked) != 2 || !asked[0].Stream || !asked[1].Stream || strings.TrimSpace(answer) == "" {
		t.Fatalf("after %d requests, the answer is: %s", len(asked), answer)
	}
	role, result := asked[1].Last()
	if role != "tool" || strings.Contains(result, "The tool failed") {
		t.Errorf("the last message is the %s's: %s", role, result)
	}
	testbed.HasNot(t, answer, "The model local at")
	testbed.Has(t, bed.Run("", "log", "ai"), "system_disk", "answered")
}
