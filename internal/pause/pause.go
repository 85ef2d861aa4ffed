// Package pause waits in a way that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits, and returns the context's cause if that ends first.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
