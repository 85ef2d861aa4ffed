package iceberg

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// guard ends a read that passes the limit on a file, or that makes the decoder hold too much.
type guard struct {
	source  io.Reader
	decoder *jsontext.Decoder
	limit   int64
	read    int64
}

func (g *guard) Read(p []byte) (int, error) {
	if g.read > g.limit {
		return 0, errorOf(ErrTooLarge, "it is longer than the limit of %d MiB", g.limit>>20)
	}
	if g.decoder != nil && g.read-g.decoder.InputOffset() > maxValueBytes {
		return 0, errorOf(ErrTooLarge, "it holds a single value longer than the limit of %d MiB", maxValueBytes>>20)
	}
	n, err := g.source.Read(p)
	g.read += int64(n)
	return n, err
}

// unbuffered returns the rest of the file, for a reader that keeps none of it.
func (g *guard) unbuffered() io.Reader {
	g.decoder = nil
	return g
}
