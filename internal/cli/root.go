// Package cli holds the flags and the output of each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hms-operator.io/hms-operator/internal/version"
)

// Exit statuses. ExitStillWrong is a result, so a Job never retries it.
const (
	ExitOK         = 0
	ExitCannotRun  = 1
	ExitStillWrong = 3
)

// errStillWrong ends a command that has already printed its result.
var errStillWrong = errors.New("something is still wrong")

// Run executes the command line and returns the exit status.
func Run(commands ...*cobra.Command) int {
	root := &cobra.Command{
		Use:           "hms-operator",
		Short:         "Run a Hive Metastore on Kubernetes and keep its Iceberg tables readable",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(commands...)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean end, and a second one kills.
	context.AfterFunc(ctx, stop)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return ExitOK
	case errors.Is(err, errStillWrong):
		return ExitStillWrong
	default:
		fmt.Fprintln(os.Stderr, "Error:", err)
		return ExitCannotRun
	}
}

// Version prints the release number.
func Version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), version.Version)
			return err
		},
	}
}

// serverLog is the log of the long-running commands.
func serverLog() *slog.Logger { return slog.New(slog.NewJSONHandler(os.Stderr, nil)) }
