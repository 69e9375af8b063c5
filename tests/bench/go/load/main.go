// Sends reviews over TLS, one after another on each connection, checks every answer, and prints what it measured.
package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Where this stands in a review, each request gets its own number.
var counter = []byte("############")

type review struct {
	Path, File string
	Expect     []string
}

type plan struct {
	Port, Connections int
	CA                string
	Reviews           []review
	Seconds           float64
	First, Count      int64
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func request(sample review) []byte {
	body := must(os.ReadFile(sample.File))
	return fmt.Appendf(nil, "POST %s?timeout=10s HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: kube-apiserver-admission\r\n"+
		"Content-Length: %d\r\nAccept: application/json, */*\r\nContent-Type: application/json\r\n"+
		"Accept-Encoding: gzip\r\n\r\n%s", sample.Path, len(body), body)
}

func exchange(connection *bufio.ReadWriter, sent []byte, expected []string) time.Duration {
	began := time.Now()
	must(connection.Write(sent))
	must(0, connection.Flush())
	response := must(http.ReadResponse(connection.Reader, nil))
	body := must(io.ReadAll(response.Body))
	isMissing := func(text string) bool { return !bytes.Contains(body, []byte(text)) }
	if response.StatusCode != http.StatusOK || slices.ContainsFunc(expected, isMissing) {
		log.Fatalf("expected %s, and got %s: %s", expected, response.Status, body)
	}
	return time.Since(began)
}

// Reads a plan from standard input. It ends after the seconds or the count, whichever comes first.
func main() {
	var work plan
	must(0, json.NewDecoder(os.Stdin).Decode(&work))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(work.CA)))
	var requests [][]byte
	var isNumbered []bool
	for index, sample := range work.Reviews {
		requests = append(requests, request(sample))
		isNumbered = append(isNumbered, bytes.Contains(requests[index], counter))
	}
	var connections []*bufio.ReadWriter
	for range work.Connections {
		secured := must(tls.Dial("tcp", fmt.Sprint("127.0.0.1:", work.Port), &tls.Config{RootCAs: roots}))
		connections = append(connections, bufio.NewReadWriter(bufio.NewReader(secured), bufio.NewWriter(secured)))
	}

	end := time.Now().Add(time.Duration(work.Seconds * float64(time.Second)))
	times := make([][]time.Duration, len(connections))
	var sent atomic.Int64
	var senders sync.WaitGroup
	for position, connection := range connections {
		senders.Go(func() {
			for number := sent.Add(1); number <= work.Count && time.Now().Before(end); number = sent.Add(1) {
				index := int(number) % len(requests)
				next := requests[index]
				if isNumbered[index] {
					next = bytes.ReplaceAll(next, counter, fmt.Appendf(nil, "%012d", work.First+number))
				}
				times[position] = append(times[position], exchange(connection, next, work.Reviews[index].Expect))
			}
		})
	}
	senders.Wait()
	all := slices.Concat(times...)
	slices.Sort(all)
	fmt.Printf(`{"count":%d,"p99":%g}`, len(all), all[len(all)*99/100].Seconds())
}
