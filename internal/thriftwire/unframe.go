package thriftwire

import (
	"fmt"
	"io"
)

// Unframer reads the content of SASL frames, with no buffer of its own.
type Unframer struct {
	Source io.Reader
	// MaxBytes is the longest frame accepted.
	MaxBytes int64

	size     uint32 // as much of the next frame's length as has come
	sizeRead int
	left     int64
}

func (u *Unframer) Read(p []byte) (int, error) {
	for {
		n, err := u.Source.Read(p)
		kept, tooLong := u.Strip(p[:n])
		if tooLong != nil {
			return 0, tooLong
		}
		if kept > 0 || err != nil {
			return kept, err
		}
	}
}

// Strip takes the next bytes of the stream, moves their content to the front, and returns its length.
func (u *Unframer) Strip(p []byte) (kept int, err error) {
	for rest := p; len(rest) > 0; {
		if u.left > 0 {
			n := copy(p[kept:], rest[:min(u.left, int64(len(rest)))])
			kept, rest, u.left = kept+n, rest[n:], u.left-int64(n)
			continue
		}
		u.size, rest = u.size<<8|uint32(rest[0]), rest[1:]
		if u.sizeRead++; u.sizeRead == 4 {
			if u.left, u.sizeRead = int64(u.size), 0; u.left > u.MaxBytes {
				return 0, fmt.Errorf("%w: a frame longer than %d bytes", ErrLimit, u.MaxBytes)
			}
		}
	}
	return kept, nil
}

// BetweenFrames reports whether the last frame is whole.
func (u *Unframer) BetweenFrames() bool { return u.left == 0 && u.sizeRead == 0 }
