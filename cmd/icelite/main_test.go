package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"icelite": main}) }

func TestScripts(t *testing.T) {
	warehouse, err := filepath.Abs("../../testdata/warehouse")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { env.Setenv("SHOP", warehouse); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG... runs icelite and requires that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				if exit, ok := ts.Exec("icelite", args[1:]...).(interface{ ExitCode() int }); ok {
					got = exit.ExitCode()
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit code %d, want %s", got, args[0])
				}
			},
			// capture NAME PATTERN sets a variable to the pattern's group in standard output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				m := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if m == nil {
					ts.Fatalf("no match for %s", args[1])
				}
				ts.Setenv(args[0], m[1])
			},
			// windows FILE saves a file again with a byte-order mark and CRLF.
			"windows": func(ts *testscript.TestScript, _ bool, args []string) {
				text := "\ufeff" + regexp.MustCompile("\n").ReplaceAllString(ts.ReadFile(args[0]), "\r\n")
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
		},
	})
}
