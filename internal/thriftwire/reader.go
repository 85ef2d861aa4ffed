package thriftwire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxDepth is the deepest nesting accepted, as in Thrift's own libraries.
	MaxDepth      = 64
	maxNameLength = 256
	bufferSize    = 16 << 10
)

var (
	// ErrOtherProtocol means that the stream does not open with a message of the binary protocol.
	ErrOtherProtocol = errors.New("not Thrift's binary protocol")
	// ErrSASL and ErrTLS are the cases of ErrOtherProtocol that the first byte gives away.
	ErrSASL = fmt.Errorf("%w, but SASL", ErrOtherProtocol)
	ErrTLS  = fmt.Errorf("%w, but TLS", ErrOtherProtocol)
	// ErrMalformed means that a message breaks the protocol or a limit.
	ErrMalformed = errors.New("malformed Thrift message")
)

func otherProtocol(first byte) error {
	const tlsAlert, tlsHandshake = 21, 22
	switch status := SASLStatus(first); {
	case status >= SASLStart && status <= SASLComplete:
		return ErrSASL
	case first == tlsAlert || first == tlsHandshake:
		return ErrTLS
	default:
		return ErrOtherProtocol
	}
}

// Reader finds the messages in a stream, through one buffer of fixed size.
type Reader struct {
	source   io.Reader
	maxBytes int64

	buffer   []byte
	position int // buffer[position:] is not scanned yet
	copied   int // buffer[copied:position] is scanned, and still owed to the sink
	sink     io.Writer
	budget   int64
}

// NewReader returns a Reader that refuses messages longer than maxBytes.
func NewReader(source io.Reader, maxBytes int64) *Reader {
	return &Reader{source: source, maxBytes: maxBytes, buffer: make([]byte, 0, bufferSize)}
}

// PeekHeader waits for the next message and returns its header without consuming anything.
// It returns io.EOF when the stream ends between messages.
func (r *Reader) PeekHeader() (Header, error) {
	for i, magic := range []byte{0x80, 0x01} {
		start, err := r.peek(i + 1)
		if i == 0 && errors.Is(err, io.ErrUnexpectedEOF) {
			return Header{}, io.EOF
		}
		if err != nil {
			return Header{}, err
		}
		if start[i] != magic {
			return Header{}, otherProtocol(start[0])
		}
	}
	start, err := r.peek(8)
	if err != nil {
		return Header{}, err
	}
	nameLength := binary.BigEndian.Uint32(start[4:])
	if nameLength > maxNameLength {
		return Header{}, fmt.Errorf("%w: a method name of %d bytes", ErrMalformed, nameLength)
	}
	raw, err := r.peek(12 + int(nameLength))
	if err != nil {
		return Header{}, err
	}
	return Header{
		Type:     MessageType(raw[3]),
		Name:     string(raw[8 : 8+nameLength]),
		Sequence: int32(binary.BigEndian.Uint32(raw[8+nameLength:])),
	}, nil
}

// CopyMessage streams the next message to sink, byte for byte.
func (r *Reader) CopyMessage(sink io.Writer) (Header, error) {
	header, err := r.PeekHeader()
	if err != nil {
		return header, err
	}
	r.sink, r.budget = sink, r.maxBytes
	if err := r.advance(int64(header.size())); err != nil {
		return header, err
	}
	if err := r.skip(TypeStruct, 0); err != nil {
		return header, err
	}
	return header, r.flush()
}

// ReadMessage reads the next message into memory.
func (r *Reader) ReadMessage() (Message, error) {
	var raw bytes.Buffer
	header, err := r.CopyMessage(&raw)
	if err != nil {
		return Message{}, err
	}
	return Message{header, Value{TypeStruct, raw.Bytes()[header.size():]}.Struct()}, nil
}

// Rest returns all that has not been consumed. The Reader must not be used afterwards.
func (r *Reader) Rest() io.Reader {
	return io.MultiReader(bytes.NewReader(r.buffer[r.position:]), r.source)
}

func (h Header) size() int { return 12 + len(h.Name) }

var fixedSizes = [256]int64{TypeBool: 1, TypeByte: 1, TypeI16: 2, TypeI32: 4, TypeI64: 8, TypeDouble: 8, TypeUUID: 16}

func (r *Reader) skip(typ Type, depth int) error {
	if size := fixedSizes[typ]; size > 0 {
		return r.advance(size)
	}
	if depth > MaxDepth {
		return fmt.Errorf("%w: nested deeper than %d", ErrMalformed, MaxDepth)
	}
	switch typ {
	case TypeString:
		size, err := r.take(4)
		if err != nil {
			return err
		}
		return r.advance(int64(binary.BigEndian.Uint32(size)))
	case TypeStruct:
		return r.skipFields(depth + 1)
	case TypeList, TypeSet:
		head, err := r.take(5)
		if err != nil {
			return err
		}
		return r.skipItems(binary.BigEndian.Uint32(head[1:]), depth+1, Type(head[0]))
	case TypeMap:
		head, err := r.take(6)
		if err != nil {
			return err
		}
		return r.skipItems(binary.BigEndian.Uint32(head[2:]), depth+1, Type(head[0]), Type(head[1]))
	default:
		return fmt.Errorf("%w: unknown type %d", ErrMalformed, typ)
	}
}

func (r *Reader) skipFields(depth int) error {
	for {
		head, err := r.take(1)
		if err != nil {
			return err
		}
		typ := Type(head[0])
		if typ == typeStop {
			return nil
		}
		if err := r.advance(2); err != nil {
			return err
		}
		if err := r.skip(typ, depth); err != nil {
			return err
		}
	}
}

func (r *Reader) skipItems(count uint32, depth int, types ...Type) error {
	if int64(count) > r.budget {
		return r.tooLong()
	}
	for range count {
		for _, typ := range types {
			if err := r.skip(typ, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) tooLong() error {
	return fmt.Errorf("%w: longer than %d bytes", ErrMalformed, r.maxBytes)
}

// take consumes a few bytes, which stay valid until the next read.
func (r *Reader) take(n int) ([]byte, error) {
	raw, err := r.peek(n)
	if err != nil {
		return nil, err
	}
	return raw, r.advance(int64(n))
}

func (r *Reader) advance(n int64) error {
	if r.budget -= n; r.budget < 0 {
		return r.tooLong()
	}
	for {
		step := min(n, int64(len(r.buffer)-r.position))
		r.position += int(step)
		if n -= step; n == 0 {
			return nil
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
}

func (r *Reader) peek(n int) ([]byte, error) {
	for len(r.buffer)-r.position < n {
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	return r.buffer[r.position : r.position+n], nil
}

func (r *Reader) fill() error {
	if r.source == nil {
		return io.ErrUnexpectedEOF
	}
	if err := r.flush(); err != nil {
		return err
	}
	kept := copy(r.buffer, r.buffer[r.position:])
	n, err := io.ReadAtLeast(r.source, r.buffer[kept:cap(r.buffer)], 1)
	r.buffer, r.position, r.copied = r.buffer[:kept+n], 0, 0
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *Reader) flush() error {
	if r.copied == r.position {
		return nil
	}
	_, err := r.sink.Write(r.buffer[r.copied:r.position])
	r.copied = r.position
	return err
}
