package gateway

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// The kinds of TApplicationException.
const (
	unknownMethod = 1
	internalError = 6
	protocolError = 7
)

// relay passes calls one at a time, as Hive serves them.
type relay struct {
	*session
	calls, replies *wire.Reader
	// framed is set inside SASL.
	framed bool
	// echo sends Hive's bytes on as they come, frames and all. The scan only has to find their end.
	echo bool
}

func (r *relay) run() error {
	for {
		header, err := r.receive()
		if err != nil {
			return r.refuse(header, err)
		}
		if err := r.serve(header); err != nil {
			return err
		}
		r.enter(waiting)
		if why := r.Limits.verdict(r.current(), time.Now()); why != "" {
			return ending{reason: why}
		}
		if _, err := r.calls.Peek(1); err != nil {
			return r.refuse(wire.Header{}, err)
		}
		r.enter(receiving)
	}
}

// receive takes a whole call into the spool, as Hive is to get it.
func (r *relay) receive() (wire.Header, error) {
	header, err := r.calls.PeekHeader()
	if err != nil {
		return header, err
	}
	if r.framed {
		_, _ = r.call.Write(make([]byte, frameHeading)) // the first chunk never fails
	}
	if removed(header) != nil {
		err = translateCall(header, r.calls, &r.call)
	} else {
		_, err = r.calls.CopyMessage(&r.call)
	}
	if r.framed {
		binary.BigEndian.PutUint32(r.call.start(), uint32(r.call.size-frameHeading))
	}
	return header, err
}

// refuse tells the client what is wrong with its call, if that is why the call did not arrive.
func (r *relay) refuse(call wire.Header, err error) error {
	why := malformed
	if errors.Is(err, wire.ErrLimit) {
		why = messageLimit
	} else if !errors.Is(err, wire.ErrMalformed) && !errors.Is(err, wire.ErrOtherProtocol) {
		return err
	}
	r.call.release()
	_, _ = r.Write(exception(call, wire.String("the metastore's gateway refuses the call: "+err.Error()), protocolError).Encode())
	return ending{why, err}
}

func exception(call wire.Header, text wire.Value, kind int32) wire.Message {
	call.Type = wire.Exception
	return wire.Message{Header: call, Body: wire.Struct{{ID: 1, Value: text}, {ID: 2, Value: wire.I32(kind)}}}
}

// oneway goes by name too, since older clients send these two as ordinary calls.
func oneway(call wire.Header) bool {
	return call.Type == wire.Oneway || call.Name == "shutdown" || call.Name == "reinitialize"
}

func (r *relay) serve(call wire.Header) error {
	began := time.Now()
	r.update(func(s *state) { s.phase, s.since, s.proven = serving, began, true })
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if err := r.dial(); err != nil {
		return err
	}
	r.metrics.inFlight.Inc()
	defer r.metrics.inFlight.Dec()
	result, known, err := succeeded, false, r.forward()
	if err == nil && !oneway(call) {
		result, known, err = r.answer(call)
	}
	if err != nil {
		result = cut
		r.failures.write("a call was cut off", "client", r.socket.RemoteAddr().String(), "call", call.Name, "error", err)
	}
	r.metrics.observe(call.Name, known, result, time.Since(began))
	switch {
	case call.Name == "unlock":
		r.update(func(s *state) { s.lockedAt = time.Time{} })
	case result == succeeded && (call.Name == "lock" || call.Name == "check_lock"):
		r.update(func(s *state) { s.lockedAt = time.Now() })
	}
	return err
}

var batches = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkSize) }}

// answer streams Hive's reply to the client. known says whether Hive has such a call.
func (r *relay) answer(call wire.Header) (result result, known bool, err error) {
	old := removed(call)
	r.echo = old == nil
	header, err := r.replyReader().PeekHeader()
	if err != nil {
		return cut, false, err
	}
	r.answered.Store(time.Now().UnixNano())
	if header.Type == wire.Exception {
		reply, err := r.replies.ReadMessage()
		if err == nil && !r.echo {
			reply.Name = call.Name
			_, err = r.Write(reply.Encode())
		}
		return failed, reply.Body.Get(2).Int() != unknownMethod, err
	}
	first, err := r.replies.PeekFirstField(header)
	if err != nil {
		return cut, true, err
	}
	if first.ID != 0 {
		result = declined
	}
	if r.echo {
		_, err = r.replies.CopyMessage(io.Discard)
		return result, true, err
	}
	batch := batches.Get().(*bufio.Writer)
	defer batches.Put(batch)
	defer batch.Reset(nil)
	batch.Reset(r)
	if err := old.translateReply(call.Name, header, first, r.replies, batch); err != nil {
		return cut, true, err
	}
	return result, true, batch.Flush()
}

func (r *relay) replyReader() *wire.Reader {
	if r.replies == nil {
		var source io.Reader = r
		if r.framed {
			source = &wire.Unframer{Source: r, MaxBytes: math.MaxUint32}
		}
		r.replies = wire.Limits{Bytes: math.MaxInt64 / 2, Depth: max(r.Limits.Depth, wire.MaxDepth), Buffer: replyBuffer}.NewReader(source)
	}
	return r.replies
}

// Read reads from Hive.
func (r *relay) Read(p []byte) (int, error) {
	n, err := r.hive.Read(p)
	if n > 0 && r.echo {
		if err := r.send(p[:n]); err != nil {
			return 0, err
		}
	}
	return n, err
}

// Write sends the client bytes of our own making.
func (r *relay) Write(p []byte) (int, error) {
	if r.framed {
		return len(p), r.send(wire.Frame(p))
	}
	return len(p), r.send(p)
}

func (r *relay) send(p []byte) error {
	r.enter(sending)
	defer r.enter(serving)
	_, err := r.client.Write(p)
	return err
}
