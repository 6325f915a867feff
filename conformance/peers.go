package conformance

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed readers/*.py
var adapters embed.FS

// Peers lists the other readers that have an adapter here.
func Peers() []string { return []string{"spark", "duckdb", "pyiceberg", "polars", "iceberg-go"} }

// Peer returns one of Peers. It looks in the folder that .ci/peers installs into, $ICELITE_PEERS
// or ~/.cache/icelite-peers. $ICELITE_PYTHON names another Python that has the peer.
func Peer(name string) (*Process, error) {
	if !slices.Contains(Peers(), name) {
		return nil, fmt.Errorf("no adapter is named %q", name)
	}
	home, _ := os.UserHomeDir()
	folder := cmp.Or(os.Getenv("ICELITE_PEERS"), filepath.Join(home, ".cache", "icelite-peers"))
	program := cmp.Or(os.Getenv("ICELITE_PYTHON"), filepath.Join(folder, "venv", "bin", "python"))
	if name == "iceberg-go" {
		program = filepath.Join(folder, "bin", "iceberg-go-reader")
	}
	if _, err := exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("%s is not installed (run conformance/readers/install.sh in icelite's repository): %w", name, err)
	}
	if name == "iceberg-go" {
		return Command(program), nil
	}

	scripts, err := fs.Sub(adapters, "readers")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "icelite-adapter-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(scratch, scripts); err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	p := Command(program, filepath.Join(scratch, "read_"+name+".py"), folder)
	p.scratch = scratch
	return p, nil
}
