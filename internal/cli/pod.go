package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"hms-operator.io/hms-operator/internal/launcher"
	"hms-operator.io/hms-operator/internal/podlog"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/internal/resources"
)

// loggedTables is how many tables a Job's log tells of in words.
const loggedTables = 200

// Pod holds what the operator's own pods run. It is no public interface.
func Pod() *cobra.Command {
	command := &cobra.Command{Use: "pod", Hidden: true}
	command.AddCommand(podInstall(), podMetastore(), podRepair())
	return command
}

// podFailure logs why a pod gives up, where the manager looks for it.
func podFailure(err error, reason string) error {
	cause, _ := errors.AsType[*podlog.Cause](err)
	cmp.Or(cause, &podlog.Cause{Reason: reason, Message: err.Error()}).Log(serverLog())
	if _, hopeless := errors.AsType[usageError](err); hopeless {
		return exitStatus(resources.HopelessExit)
	}
	return exitStatus(ExitCannotRun)
}

func podInstall() *cobra.Command {
	return &cobra.Command{
		Use:  "install DIR",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, folder []string) error {
			self, err := os.Open("/proc/self/exe")
			if err != nil {
				return err
			}
			defer self.Close()
			installed, err := os.OpenFile(filepath.Join(folder[0], "hms-operator"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
			if err != nil {
				return err
			}
			_, err = io.Copy(installed, self)
			return errors.Join(err, installed.Close())
		},
	}
}

func podMetastore() *cobra.Command {
	hive := launcher.Launcher{Log: serverLog()}
	var db databaseFlags
	command := &cobra.Command{
		Use:  "metastore",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if hive.Database, err = db.config(); err == nil {
				err = trimKeyVariables()
			}
			if err == nil {
				err = hive.Run(command.Context())
			}
			return podFailure(err, "StartFailed")
		},
	}
	db.register(command.Flags(), "or none for Derby")
	command.Flags().StringVar(&hive.TrustFile, "s3-ca-file", "", "PEM authorities that sign the S3 endpoint's certificate")
	return command
}

// podRepair ends with status 0 whenever it has a report, because a result must never be retried.
func podRepair() *cobra.Command {
	var f repairFlags
	command := &cobra.Command{
		Use: "repair",
		RunE: func(command *cobra.Command, globs []string) error {
			shard, _ := strconv.ParseUint(os.Getenv("JOB_COMPLETION_INDEX"), 10, 32)
			f.shard = uint32(shard)
			report, err := f.run(command.Context(), globs, serverLog())
			if err != nil {
				return podFailure(err, "CannotRun")
			}
			told := &repair.Report{Summary: report.Summary, Warnings: report.Warnings[:min(len(report.Warnings), loggedTables)]}
			told.Tables = report.Urgent()[:min(len(report.Tables), loggedTables)]
			return errors.Join(podlog.WriteResult(os.Stdout, report), printReport(os.Stdout, told, "table"))
		},
	}
	f.register(command.Flags())
	command.Flags().StringVar(&f.options.RunID, "run-id", "", "lets a second attempt report what the first repaired")
	return command
}
