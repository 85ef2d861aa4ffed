package gateway

import (
	"io"
	"sync"
	"time"
)

const (
	chunkSize = 16 << 10
	// patience is how long a call may keep shared memory without growing, while another needs it.
	patience     = 250 * time.Millisecond
	memoryRetry  = 5 * time.Millisecond
	callBuffer   = 4 << 10
	replyBuffer  = 32 << 10
	frameHeading = 4
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// spool holds a call until it is whole. Hive would allocate whatever length half a call announces,
// and keep a thread waiting for the rest. The first chunk is the session's own, and the others are shared.
type spool struct {
	owner  *session
	chunks []*[chunkSize]byte
	size   int
}

func (s *spool) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.size == len(s.chunks)*chunkSize {
			if err := s.grow(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := copy(s.chunks[len(s.chunks)-1][s.size%chunkSize:], rest)
		s.size, rest = s.size+n, rest[n:]
	}
	return len(p), nil
}

func (s *spool) grow() error {
	for len(s.chunks) > 0 && !s.owner.memory.take(s) {
		if err := s.owner.ctx.Err(); err != nil {
			return err
		}
		time.Sleep(memoryRetry)
	}
	s.chunks = append(s.chunks, chunks.Get().(*[chunkSize]byte))
	return nil
}

// start returns what the first chunk holds.
func (s *spool) start() []byte { return s.chunks[0][:min(s.size, chunkSize)] }

func (s *spool) writeTo(sink io.Writer) error {
	for i, chunk := range s.chunks {
		if _, err := sink.Write(chunk[:min(chunkSize, s.size-i*chunkSize)]); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) release() {
	for _, chunk := range s.chunks {
		chunks.Put(chunk)
	}
	if len(s.chunks) > 1 {
		s.owner.memory.give(s, len(s.chunks)-1)
		s.chunks = nil
	}
	clear(s.chunks)
	s.chunks, s.size = s.chunks[:0], 0
}

// callMemory counts the chunks that spools share.
type callMemory struct {
	mutex sync.Mutex
	free  int64
	// holders gives when each last grew.
	holders map[*spool]time.Time
}

// take grants a chunk. If there is none, it evicts the call that has been stuck the longest.
func (m *callMemory) take(taker *spool) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.free > 0 {
		m.free--
		m.holders[taker] = time.Now()
		return true
	}
	var victim *session
	oldest := time.Now().Add(-patience)
	for holder, grew := range m.holders {
		if holder.owner.ctx.Err() != nil {
			return false // its chunks are on their way back
		}
		if holder != taker && grew.Before(oldest) && holder.owner.current().phase == receiving {
			victim, oldest = holder.owner, grew
		}
	}
	if victim != nil {
		victim.closeIf(func(now state) reason {
			if now.phase != receiving {
				return ""
			}
			return evicted
		})
	}
	return false
}

func (m *callMemory) give(holder *spool, count int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.free += int64(count)
	delete(m.holders, holder)
}
