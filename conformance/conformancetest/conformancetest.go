// Package conformancetest runs the conformance suite from a Go test.
package conformancetest

import (
	"testing"

	"github.com/icelite/icelite/conformance"
)

// Run puts every case to a reader, each as a subtest named GROUP/NAME, so that -run selects among
// them. Known failures and cases that the reader cannot be asked are skipped. A known failure that
// passes fails the test.
func Run(t *testing.T, reader conformance.Reader, known conformance.KnownFailures) {
	t.Helper()
	cases, err := conformance.Cases()
	if err != nil {
		t.Fatal(err)
	}
	suite, err := conformance.Open(cases)
	if err != nil {
		t.Fatal(err)
	}
	defer suite.Close()

	all := new(conformance.Run)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			suite.Cases = []*conformance.Case{c}
			run, err := suite.Run(t.Context(), reader, conformance.Options{})
			if err != nil {
				t.Fatal(err)
			}
			result := run.Results[0]
			all.Results = append(all.Results, result)
			switch {
			case result.Verdict == conformance.NotRun:
				t.Skip(result.Detail)
			case known.Allows(result):
				t.Skipf("known failure: %s", result.Verdict)
			case result.Verdict.Failed():
				t.Errorf("%s: %s\n%s", c.Title, result.Verdict, result.Detail)
			}
		})
	}
	if err := all.Expect(known); err != nil {
		t.Fatal(err)
	}
	for _, stale := range all.Stale {
		t.Error(stale)
	}
}
