package main

import (
	"strings"
	"testing"
)

func TestLineEnds(t *testing.T) {
	const clean = "-- note\nSELECT 'a\nb';\n"
	for text, want := range map[string]string{
		strings.ReplaceAll(clean, "\n", "\r\n"): clean,
		strings.ReplaceAll(clean, "\n", "\r"):   clean,
		"\xff\xfe1\x00;\x00\r\x00\n\x00":        "1;\n",
		"SELECT 'a\r\nb'":                       "SELECT 'a\r\nb'",
		"SELECT 'a;\r\nb';\n":                   "SELECT 'a;\r\nb';\n",
		"1\x00;\x00":                            "",
	} {
		if got, err := readScript(strings.NewReader(text)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestCommentIsNoFlag(t *testing.T) {
	if got := shieldComments([]string{"--format", "--note\nSELECT 1"}); got[0] != "--format" || got[1][0] == '-' {
		t.Errorf("got %q", got)
	}
}
