package cli

import (
	"fmt"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/internal/repair"
)

func TestReportEndsWithWhatNeedsAPerson(t *testing.T) {
	report := &repair.Report{Tables: []repair.Result{{Name: "a.evil\x1b[2J\nREPAIRED", Outcome: repair.Refused, Reason: repair.NoTarget, Message: "nothing is left"}}}
	for i := range 100 {
		report.Tables = append(report.Tables, repair.Result{Name: fmt.Sprint("b.t", i), Outcome: repair.Repairable, Reason: repair.MetadataMissing, To: "s3://b/x"})
	}
	var text strings.Builder
	if err := printReport(&text, repair.Merge(report), "table"); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(text.String(), "\n")
	screen := strings.Join(lines[len(lines)-10:], "\n")
	for _, want := range []string{`REFUSED  a.evil\x1b[2J\nREPAIRED  (NoTarget)`, "101 scanned: 0 healthy, 100 repairable, 1 refused.", "Nothing was written"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in:\n%s", want, screen)
		}
	}
	if count := strings.Count(text.String(), "REPAIRABLE"); count != 100 {
		t.Errorf("%d tables are listed", count)
	}
}
