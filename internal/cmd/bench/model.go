//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/modeltest"
)

// serveMock answers "echo: " and the last message.
func serveMock() {
	listener := must(net.Listen("tcp", *address))
	fmt.Printf("http://%s/v1\n", listener.Addr())
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		time.Sleep(*delay)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, modeltest.Text("echo: "+modeltest.Request{Body: gjson.ParseBytes(body)}.Prompt()).Body)
	})
	log.Fatal(http.Serve(listener, mux))
}

func startMock(latency time.Duration) (url string, stop func()) {
	cmd := command(cmp.Or(*mock, "bench"), "-addr", "127.0.0.1:0", "-delay", latency.String())
	out := must(cmd.StdoutPipe())
	check(cmd.Start())
	return strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))), func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

const concurrency = 64

// bare is the least that a client can do: it asks, and looks for its token in the reply.
func bare(url string, count int) cost {
	transport := &http.Transport{MaxIdleConnsPerHost: concurrency}
	defer transport.CloseIdleConnections()
	var next atomic.Int64
	var asking sync.WaitGroup
	began := time.Now()
	for range concurrency {
		asking.Go(func() {
			for i := next.Add(1); i <= int64(count); i = next.Add(1) {
				token := fmt.Sprint("token-", i)
				request := must(http.NewRequest(http.MethodPost, url+"/chat/completions",
					strings.NewReader(`{"model":"mock","messages":[{"role":"user","content":"Say `+token+`"}]}`)))
				request.Header.Set("Authorization", "Bearer bench-token")
				response, err := transport.RoundTrip(request)
				check(err)
				if body := must(io.ReadAll(response.Body)); !bytes.Contains(body, []byte(token)) {
					log.Fatalf("a wrong reply: %s", body)
				}
				check(response.Body.Close())
			}
		})
	}
	asking.Wait()
	return cost{wall: time.Since(began)}
}
