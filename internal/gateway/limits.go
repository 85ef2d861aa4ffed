package gateway

import (
	"math/rand/v2"
	"time"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// Limits bound what clients may cost, and how long they may stay.
type Limits struct {
	// MessageBytes bounds one call, and also the memory that all calls on their way in share.
	MessageBytes int64
	Depth        int
	Connections  int
	// ClientTimeout is for a handshake, for sending a whole call, and for taking each part of a reply.
	ClientTimeout time.Duration
	// IdleTimeout and Age are off at zero.
	IdleTimeout, Age         time.Duration
	DrainDelay, DrainTimeout time.Duration
}

// DefaultLimits take any call that a stock Hive does, and stay below its 1,000 worker threads.
var DefaultLimits = Limits{
	MessageBytes: 100 << 20, Depth: wire.MaxDepth, Connections: 900, ClientTimeout: time.Minute,
	IdleTimeout: 5 * time.Minute, Age: 15 * time.Minute, DrainDelay: 5 * time.Second, DrainTimeout: 45 * time.Second,
}

// Memory is the most that a gateway with these limits needs.
func (l Limits) Memory() int64 {
	const base, perConnection = 16 << 20, 96 << 10
	return base + l.MessageBytes + int64(l.Connections)*perConnection
}

// reason is why a connection was closed or passed through, as its metric gives it.
type reason string

const (
	idle    reason = "idle"
	age     reason = "age"
	drain   reason = "drain"
	evicted reason = "evicted"

	connectionLimit reason = "connection_limit"
	messageLimit    reason = "message_limit"
	malformed       reason = "malformed"
	slowClient      reason = "slow_client"
	badHandshake    reason = "tls"
	badLogin        reason = "login"
	noUpstream      reason = "upstream"

	protectedSASL reason = "protected_sasl"
	otherProtocol reason = "other_protocol"

	// hungUp is an end that the gateway did not choose.
	hungUp reason = "hung_up"
)

type phase int

const (
	waiting    phase = iota // between calls
	receiving               // a call, a handshake or a login has begun and is not whole
	serving                 // Hive has the call
	sending                 // the client is slow to take the reply
	unanswered              // the client spoke last, on a stream that cannot be read
)

// state is all that the decisions about a connection rest on.
type state struct {
	phase phase
	since time.Time
	// proven is set once the client has got a call or a login through.
	proven bool
	// blind is set where the ends of calls can only be guessed, from silence.
	blind     bool
	lockedAt  time.Time
	retireAt  time.Time
	retireFor reason
}

const (
	// A retired connection gets a moment to pause by itself. PyIceberg makes the few calls of one
	// operation on one connection, and repeats none.
	lull      = 500 * time.Millisecond
	lullGrace = 3 * time.Second
	// lockGrace lets a commit reach its unlock. A lock that is left behind blocks its table for minutes.
	lockGrace = 30 * time.Second
	// stale is how long a connection must have done nothing to lose its place to a new one.
	stale = time.Second
)

// retirement spreads the ages by a fifth each way, so that a pool does not reconnect all at once.
func (l Limits) retirement(now time.Time) time.Time {
	if l.Age == 0 {
		return time.Time{}
	}
	return now.Add(time.Duration(float64(l.Age) * (0.8 + 0.4*rand.Float64())))
}

func (s state) locked(now time.Time) bool { return now.Sub(s.lockedAt) < lockGrace }

// verdict says why a connection is to be closed now, or "".
func (l Limits) verdict(s state, now time.Time) reason {
	quiet, overdue := now.Sub(s.since), now.Sub(s.retireAt)
	switch {
	case s.phase == serving:
		return ""
	case s.phase == receiving || s.phase == sending:
		if quiet >= l.ClientTimeout {
			return slowClient
		}
		return ""
	case l.IdleTimeout > 0 && quiet >= l.IdleTimeout && !s.locked(now):
		return idle
	case s.phase != waiting || s.retireAt.IsZero() || overdue < 0 || s.locked(now) && overdue < lockGrace:
		return ""
	case quiet >= lull || overdue >= lullGrace && !s.blind:
		return s.retireFor
	default:
		return ""
	}
}

// expendable ranks a connection for eviction from a full gateway: the highest goes first, and 0 never.
// crowded means that many connections have proved nothing, so that a young one is no safer.
func (s state) expendable(now time.Time, crowded bool) int {
	switch isStale := now.Sub(s.since) >= stale; {
	case s.phase == serving:
		return 0
	case !s.proven && (isStale || crowded):
		return 3
	case !isStale:
		return 0
	case s.phase == receiving || s.phase == waiting && !s.locked(now):
		return 2
	default:
		return 1
	}
}
