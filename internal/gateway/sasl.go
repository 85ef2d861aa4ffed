package gateway

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"time"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

const (
	stepHeading = 5
	maxRounds   = 16
)

// protectedDigest finds a security layer in a login with a delegation token. A frame that such a
// layer has signed starts as a plain one does.
var protectedDigest = regexp.MustCompile(`(?i)\bqop\s*=\s*"?auth-(int|conf)`)

// serveSASL passes a login through untouched, and then reads inside the frames if it can.
func (s *session) serveSASL(calls *wire.Reader) error {
	readable, err := s.passLogin(calls)
	if err != nil {
		return err
	}
	s.update(func(state *state) { state.phase, state.since, state.proven = waiting, time.Now(), true })
	start, err := calls.Peek(frameHeading + 2)
	if err != nil {
		return err
	}
	s.enter(receiving)
	// Kerberos puts a header of its own before what it signs or seals, so no such frame is tiny.
	if plain := bytes.HasSuffix(start, []byte{0x80, 0x01}) || binary.BigEndian.Uint32(start) < 2; !readable || !plain {
		return s.splice(calls.Rest(), protectedSASL)
	}
	frames := &wire.Unframer{Source: calls.Rest(), MaxBytes: s.Limits.MessageBytes}
	return (&relay{session: s, calls: s.callReader(frames), framed: true}).run()
}

// passLogin reports whether the frames can be taken for what they seem.
func (s *session) passLogin(calls *wire.Reader) (readable bool, err error) {
	// The mechanism's name and the first response come together.
	if err := s.receiveStep(calls); err != nil {
		return false, err
	}
	mechanism := string(s.call.start()[stepHeading:])
	readable = mechanism == "GSSAPI" || mechanism == "PLAIN" || mechanism == "DIGEST-MD5"
	for range maxRounds {
		if err := s.receiveStep(calls); err != nil {
			return false, err
		}
		if mechanism == "DIGEST-MD5" && (len(s.call.chunks) > 1 || protectedDigest.Match(s.call.start())) {
			readable = false
		}
		if err := s.forward(); err != nil {
			return false, err
		}
		answer, err := wire.ReadSASLStep(s.hive)
		if err != nil {
			return false, ending{badLogin, fmt.Errorf("no answer from Hive, which may not use SASL: %w", err)}
		}
		if err := write(s.client, answer.Encode()); err != nil || answer.Status == wire.SASLComplete {
			return readable, err
		}
		if answer.Failed() {
			return false, ending{badLogin, fmt.Errorf("%.200q", answer.Payload)}
		}
	}
	return false, ending{badLogin, errors.New("the login does not end")}
}

func (s *session) receiveStep(calls *wire.Reader) error {
	heading, err := calls.Peek(stepHeading)
	if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(heading[1:]))
	if size > wire.MaxSASLStep {
		return ending{messageLimit, fmt.Errorf("a step of a SASL login has %d bytes", size)}
	}
	return calls.CopyBytes(&s.call, stepHeading+size)
}
