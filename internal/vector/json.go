package vector

import "github.com/icelite/icelite/internal/fault"

func (v *Vector) appendJSON([]byte, int) ([]byte, error) {
	return nil, fault.Unsupported("type "+v.Type.String(), "it has no JSON form yet")
}

func (v *Vector) parseJSON(string) error {
	return fault.Unsupported("type "+v.Type.String(), "it has no JSON form yet")
}
