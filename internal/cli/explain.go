package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hms-operator.io/hms-operator/internal/doctor/explain"
)

func doctorExplain() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "explain",
		Short: "Name the likely cause of an error from StarRocks, Trino or Spark",
		Long: `Reads an error or a log of up to 32 MiB from standard input, and names the class and the likely cause,
the command to run next, and the engine's own setting. It connects to nothing, and does not repeat its input.
Exit status: 0 it named a cause, 1 it could not run, 3 it knows no error in the text.`,
		Example: `  hms-operator doctor explain < fe.log
  kubectl logs deployment/trino-coordinator | hms-operator doctor explain`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) > 0 {
				return errors.New("the text comes from standard input: run `hms-operator doctor explain < FILE`")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				fmt.Fprintln(os.Stderr, "Paste the error, and then press Ctrl-D.")
			}
			// A read of a terminal cannot be called off.
			defer context.AfterFunc(command.Context(), func() { os.Exit(ExitCannotRun) })()
			explanation, err := explain.Read(command.InOrStdin())
			if err != nil {
				return err
			}
			err = printAs(command.OutOrStdout(), output, explanation, func(page reportPage) { page.explanation(explanation) })
			if err == nil && len(explanation.Findings) == 0 {
				return exitStatus(ExitStillWrong)
			}
			return err
		},
	}
	command.Flags().VarP(oneOf(&output, "table", "json"), "output", "o", "form of the answer")
	return command
}

func (p reportPage) explanation(explanation *explain.Explanation) {
	if len(explanation.Findings) == 0 {
		fmt.Fprintln(p, `No known error is in this text. Give the whole stack trace, with its "Caused by" lines, or run:`)
		fmt.Fprintln(p, "  hms-operator doctor --metastore thrift://HOST:9083")
	}
	for i, finding := range explanation.Findings {
		if i > 0 {
			fmt.Fprintln(p)
		}
		fmt.Fprintf(p, "%s: %s\n", finding.Class, finding.Cause)
		p.field("Seen", fmt.Sprintf("%q on line %d", finding.Matched, finding.Line))
		p.field("Means", finding.Meaning)
		p.field("Fix", finding.Fix)
		for _, setting := range finding.Settings {
			p.field(string(setting.Engine), setting.Advice)
		}
		p.unbroken("Run next", finding.Next)
	}
}
