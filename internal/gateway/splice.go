package gateway

import (
	"errors"
	"io"
	"math"
	"time"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// splice copies a stream that the gateway cannot read, until Hive ends it. In SASL it still sees
// where a reply ends. Elsewhere it knows only who spoke last.
func (s *session) splice(fromClient io.Reader, why reason) error {
	if err := s.dial(); err != nil {
		return err
	}
	if err := s.hive.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	s.record(why, nil)
	s.update(func(state *state) { state.blind = why != protectedSASL })

	asked := 0 // guarded by the session's mutex
	go func() {
		err := pump(fromClient, func(p []byte) error {
			s.update(func(state *state) {
				if asked++; state.proven {
					state.phase, state.since = unanswered, time.Now()
				}
			})
			return write(s.hive, p)
		})
		if errors.Is(err, io.EOF) {
			closeWrite(s.hive)
		} else {
			s.closeIf(func(state) reason { return hungUp })
		}
	}()

	frames := wire.Unframer{MaxBytes: math.MaxUint32}
	return pump(s.hive, func(p []byte) error {
		s.answered.Store(time.Now().UnixNano())
		var answering int
		s.update(func(state *state) {
			answering, state.phase, state.since, state.proven = asked, sending, time.Now(), true
		})
		if err := write(s.client, p); err != nil {
			return err
		}
		if why == protectedSASL {
			_, _ = frames.Strip(p) // no frame is too long
		}
		s.update(func(state *state) {
			if state.phase = unanswered; asked == answering && frames.BetweenFrames() {
				state.phase, state.since = waiting, time.Now()
			}
		})
		s.closeIf(func(state state) reason { return s.Limits.verdict(state, time.Now()) })
		return nil
	})
}

func pump(source io.Reader, pass func([]byte) error) error {
	buffer := make([]byte, chunkSize)
	for {
		n, err := source.Read(buffer)
		if n > 0 {
			if err := pass(buffer[:n]); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}
