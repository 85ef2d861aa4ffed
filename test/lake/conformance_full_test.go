//go:build e2e && full

package lake

import (
	"testing"

	"hms-operator.io/hms-operator/test/rig"
)

func TestFullConformance(t *testing.T) {
	conform(t, pairing{"4.0.1", rig.MySQL}, pairing{"4.0.1", derby}, pairing{"2.3.10", rig.PostgreSQL})
}
