package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"hms-operator.io/hms-operator/internal/pause"
)

const (
	attempts     = 3
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// maxThrottledWait bounds one request's wait, in time-outs, while others get through.
	maxThrottledWait = 10
	// outageFailures in a row stop requests for one time-out, so that a dead store does not cost
	// every table of a catalog its own wait.
	outageFailures = 64
)

var errSilent = errors.New("the store did not answer")

// refusal is an answer of the store that says nothing about the file.
type refusal struct {
	status int // in HTTP's terms
	text   string
}

func (r *refusal) Error() string { return r.text }

func isThrottle(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && (r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable)
}

// isAnswer reports whether a working store gave its last word.
func isAnswer(err error) bool {
	if err == nil || errors.Is(err, ErrNotFound) {
		return true
	}
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status < http.StatusInternalServerError && !isThrottle(err) && r.status != http.StatusRequestTimeout
}

// health is what the requests to one bucket know together.
type health struct {
	mutex        sync.Mutex
	failingSince time.Time // zero after an answer
	failures     int
	lastFailure  error
	pausedUntil  time.Time
}

// retry tries a request a few times, and a throttled one for as long as others get answers.
func (h *health) retry(ctx context.Context, timeout time.Duration, try func(context.Context, func()) error) error {
	if err := h.outage(); err != nil {
		return err
	}
	started := time.Now()
	var otherFault error
	for attempt, backoff := 1, firstBackoff; ; attempt, backoff = attempt+1, min(2*backoff, maxBackoff) {
		err := watch(ctx, timeout, try)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failingFor := h.observe(err)
		if isAnswer(err) {
			return err
		}
		if !errors.Is(err, ErrUnreadable) {
			otherFault = err
		}
		again := attempt < attempts && !errors.Is(err, errSilent)
		if isThrottle(err) {
			again = failingFor < timeout && time.Since(started) < maxThrottledWait*timeout
		}
		if !again {
			if otherFault == nil {
				return err // unreadable only if every try broke off
			}
			h.giveUp(otherFault, timeout)
			return otherFault
		}
		if err := pause.For(ctx, backoff/2+rand.N(backoff)); err != nil {
			return err
		}
	}
}

// watch ends a try that makes no progress for the length of timeout.
func watch(ctx context.Context, timeout time.Duration, try func(context.Context, func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(timeout, func() { cancel(errSilent) })
	defer watchdog.Stop()
	err := try(ctx, func() { watchdog.Reset(timeout) })
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w within %s", errSilent, timeout)
	}
	return err
}

func (h *health) observe(err error) (failingFor time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if isAnswer(err) {
		h.failingSince, h.failures = time.Time{}, 0
		return 0
	}
	if h.failingSince.IsZero() {
		h.failingSince = time.Now()
	}
	return time.Since(h.failingSince)
}

func (h *health) giveUp(err error, pause time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.failures++; h.failures >= outageFailures {
		h.lastFailure, h.pausedUntil = err, time.Now().Add(pause)
	}
}

func (h *health) outage() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.failures >= outageFailures && time.Now().Before(h.pausedUntil) {
		return fmt.Errorf("not tried, after %d requests in a row failed: %w", outageFailures, h.lastFailure)
	}
	return nil
}
