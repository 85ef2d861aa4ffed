//go:build e2e

package doctor

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hms-operator.io/hms-operator/internal/doctor"
	"hms-operator.io/hms-operator/test/fixture"
)

// The delays come before each chunk that a client sends.
func distant(_ []byte, toServer bool) {
	if toServer {
		time.Sleep(120 * time.Millisecond)
	}
}

func unsteady() fixture.Shape {
	var chunks atomic.Int64
	return func(_ []byte, toServer bool) {
		if toServer {
			time.Sleep(time.Duration(chunks.Add(1)%2) * 250 * time.Millisecond)
		}
	}
}

// narrow carries 400 kB a second.
func narrow(chunk []byte, _ bool) { time.Sleep(time.Duration(len(chunk)) * time.Second / 400_000) }

func TestNetwork(t *testing.T) {
	cases := map[string]func(*testing.T){
		// No link is this slow, so the server gets the blame.
		"a starved metastore": func(t *testing.T) {
			examine(t, "--metastore", slowCalls(t, "get", time.Second), "sales.*").warns("metastore.calls", doctor.SlowCalls).passes("network.metastore")
		},
	}
	for name, through := range map[string]func(*testing.T, fixture.Shape) outcome{
		"metastore": func(t *testing.T, shape fixture.Shape) outcome {
			return examine(t, "--metastore", fixture.SlowProxy(t, hive.Addr, shape))
		},
		"database": func(t *testing.T, shape fixture.Shape) outcome {
			return examine(t, "--database-url", databaseAt(fixture.SlowProxy(t, databaseAddress(), shape)))
		},
		"store": func(t *testing.T, shape fixture.Shape) outcome {
			return examine(t, "--s3-endpoint", "http://"+fixture.SlowProxy(t, strings.TrimPrefix(objects.Endpoint, "http://"), shape))
		},
	} {
		for cause, shape := range map[doctor.Cause]fixture.Shape{doctor.HighLatency: distant, doctor.HighJitter: unsteady(), doctor.LowThroughput: narrow} {
			cases[name+" "+string(cause)] = func(t *testing.T) {
				through(t, shape).warns("network."+name, cause).passes("metastore.calls", "metadata.pointers")
			}
		}
	}
	inParallel(t, cases)
}
