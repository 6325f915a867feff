package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/icelite/icelite/bench/worker"
)

var warehouse = os.Getenv("ICELITE_BENCH_DATA")

// engine is a program with its arguments.
type engine struct {
	name, program string
	args          []string
	// fresh starts a new process for each request, and counts that in the time.
	fresh bool
}

func (e engine) inNewProcesses() engine {
	e.name, e.fresh = e.name+", fresh", true
	return e
}

func icelite(namespace string) engine {
	return engine{name: "icelite", program: "icelite", args: []string{warehouse + "?namespace=" + namespace}}
}

func uncached(namespace string) engine {
	return engine{name: "icelite, uncached", program: "icelite", args: []string{icelite(namespace).args[0] + "&cache=0"}}
}

var icebergGo = engine{name: "iceberg-go", program: "iceberggo"}

// duckDB returns the ways in which DuckDB can read some tables rightly. The last is its iceberg extension.
func duckDB(namespace string, tables []string) []engine {
	direct := engine{name: "DuckDB on Parquet", program: "duckdb", args: []string{"SET GLOBAL parquet_metadata_cache = true"}}
	extension := engine{name: "DuckDB iceberg", program: "duckdb", args: slices.Clone(direct.args)}
	for _, name := range []string{"avro", "iceberg"} {
		extension.args = append(extension.args, fmt.Sprintf("LOAD '%s/%s.duckdb_extension'", os.Getenv("ICELITE_DUCKDB_EXTENSIONS"), name))
	}
	for _, table := range tables {
		view := "CREATE VIEW " + table + " AS FROM "
		direct.args = append(direct.args, view+fmt.Sprintf("read_parquet('%s/%s/%s/data/**/*.parquet')", warehouse, namespace, table))
		extension.args = append(extension.args, view+fmt.Sprintf("iceberg_scan('%s')", metadataOf(namespace, table)))
	}
	if slices.Contains(deleteKinds, namespace) {
		return []engine{extension}
	}
	return []engine{direct, extension}
}

func metadataOf(namespace, table string) string {
	folder := filepath.Join(warehouse, namespace, table, "metadata")
	version, err := os.ReadFile(filepath.Join(folder, "version-hint.text"))
	worker.Check(err)
	return filepath.Join(folder, fmt.Sprintf("v%s.metadata.json", version))
}

// program returns the path of a program that was built beside this one.
func program(name string) string {
	self, err := os.Executable()
	worker.Check(err)
	return filepath.Join(filepath.Dir(self), name)
}

// session is an engine at work.
type session struct {
	engine
	command *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	// peak is the most memory that any of its processes had resident, in bytes.
	peak float64
}

func (s *session) start() (err error) {
	s.command = exec.Command(program(s.program), s.args...)
	s.command.Stderr = os.Stderr
	if s.in, err = s.command.StdinPipe(); err != nil {
		return err
	}
	out, err := s.command.StdoutPipe()
	if err != nil {
		return err
	}
	s.out = json.NewDecoder(out)
	return s.command.Start()
}

func (s *session) ask(request worker.Request) (reply worker.Reply, err error) {
	start := time.Now()
	if s.command == nil {
		if err := s.start(); err != nil {
			return reply, err
		}
	}
	if err = json.NewEncoder(s.in).Encode(request); err == nil {
		err = s.out.Decode(&reply)
	}
	if s.fresh {
		reply.Took = time.Since(start)
		err = errors.Join(err, s.stop())
	}
	if reply.Error != "" {
		err = errors.New(reply.Error)
	}
	if err != nil {
		return reply, fmt.Errorf("%s: %w\n%s", s.name, err, request.Text)
	}
	return reply, nil
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (s *session) stop() error {
	command := s.command
	if s.command = nil; command == nil {
		return nil
	}
	// The process's own figure is used, since that of wait4 starts from its parent's.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)) // without Linux, memory goes unreported
	if match := peakLine.FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
		s.peak = max(s.peak, 1024*kilobytes)
	}
	return errors.Join(s.in.Close(), command.Wait())
}
