package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

// proxy stands before a server, delays each request, and counts requests and reply bytes.
type proxy struct {
	*httptest.Server
	requests, bytes atomic.Int64
}

// network is what all proxies share.
type network struct {
	delay time.Duration
	trace bool
	start atomic.Pointer[time.Time] // of the query being traced
}

// proxy starts a proxy on loopback. If edit is not nil, it rewrites each reply's body.
func (n *network) proxy(target string, edit func([]byte) []byte) (*proxy, error) {
	to, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	// This keeps the Host header, which S3's signatures cover.
	forward := httputil.NewSingleHostReverseProxy(to)
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	forward.ErrorLog = log.New(io.Discard, "", 0) // readers drop requests that they no longer need
	if edit != nil {
		forward.ModifyResponse = func(r *http.Response) error {
			defer r.Body.Close()
			body, err := io.ReadAll(r.Body)
			body = edit(body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			r.Header.Set("Content-Length", strconv.Itoa(len(body)))
			return err
		}
	}
	p := &proxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		if n.trace {
			fmt.Fprintf(os.Stderr, "%5d ms %s %s %s\n", time.Since(*n.start.Load()).Milliseconds(), r.Method, r.URL.Path, r.Header.Get("Range"))
		}
		time.Sleep(n.delay)
		forward.ServeHTTP(countingWriter{w, &p.bytes}, r)
	}))
	return p, nil
}

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}
