package thriftwire

import "encoding/binary"

// MessageType tells calls from replies.
type MessageType byte

// The message types.
const (
	Call      MessageType = 1
	Reply     MessageType = 2
	Exception MessageType = 3
	Oneway    MessageType = 4
)

// Header opens every message.
type Header struct {
	Name     string
	Type     MessageType
	Sequence int32
}

// Message is a call with its arguments, or a reply. Field 0 of a reply is the result, and any
// other is a declared exception.
type Message struct {
	Header
	Body Struct
}

// Encode returns the message's bytes.
func (m Message) Encode() []byte {
	raw := appendString([]byte{0x80, 0x01, 0, byte(m.Type)}, m.Name)
	return m.Body.appendTo(binary.BigEndian.AppendUint32(raw, uint32(m.Sequence)))
}
