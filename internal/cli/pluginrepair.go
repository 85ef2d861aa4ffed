package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/plugin"
)

func pluginRepair(kube *kubeFlags) *cobra.Command {
	options := hmsv1.RepairOptions{DryRun: new(true)}
	var output string
	var startLimit time.Duration
	command := &cobra.Command{
		Use:   "repair NAME [TABLE_GLOB...]",
		Short: "Audit a HiveMetastore's Iceberg tables, and with --dry-run=false repair them",
		Long: `Creates an IcebergTableRepair, follows it and prints its report. It writes only with --dry-run=false,
and only to tables that you name. An interrupt deletes the repair, which stops it.
Exit status: 0 nothing is left wrong, 1 it could not run, 3 something is still wrong.`,
		Example: `  kubectl hms repair lake
  kubectl hms repair lake sales.orders --dry-run=false`,
	}
	flags := command.Flags()
	flags.BoolVar(options.DryRun, "dry-run", true, "report, and write nothing")
	flags.Var(oneOf(&options.Verify, "metadata", "manifests", "data"), "verify", "how much of each table must be there")
	flags.Int64Var(&options.MaxRollback, "max-rollback", 0, "most versions that a table may go back (default 1000)")
	flags.StringVar(&options.To, "to", "", "metadata file to move one table to: a location, or a name in the pointer's folder")
	flags.BoolVar(&options.Undo, "undo", false, "take each table's last repair back, unless a writer has committed since")
	flags.BoolVar(&options.RollForward, "roll-forward", false, "move to the newest file where the catalog is behind the store")
	flags.BoolVar(&options.UnreadableIsLost, "unreadable-is-lost", false, "count a file as lost when every read of it breaks off while others read well")
	flags.BoolVar(&options.AllowMassRepair, "allow-mass-repair", false, "write even when over 50 tables, and over 20% of those scanned, look broken")
	flags.BoolVar(&options.ProvenOnly, "proven-only", false, "refuse a target that is only inferred")
	flags.StringVar(&options.Catalog, "catalog", "", "Hive catalog (default hive)")
	flags.DurationVar(&startLimit, podStartFlag, 2*time.Minute, "how long the pod may take to start")
	flags.VarP(oneOf(&output, "table", "json"), "output", "o", "form of the report")

	return kube.onMetastore(command, func(cluster *plugin.Cluster, metastore *hmsv1.HiveMetastore, globs []string) error {
		if _, err := catalog.Select(globs...); err != nil {
			return err
		}
		if len(globs) == 0 && !*options.DryRun {
			return errors.New("--dry-run=false needs the tables named; '*.*' is the whole catalog")
		} else if len(globs) == 0 {
			globs = []string{"*.*"}
		}
		// Zero would be left out of the resource, and so become the default of 1000.
		if flags.Changed("max-rollback") && options.MaxRollback < 1 {
			return errors.New("--max-rollback must be at least 1")
		}
		report, err := cluster.Repair(command.Context(), metastore, globs, options, startLimit)
		if report == nil {
			return err
		}
		if err := errors.Join(err, printReport(command.OutOrStdout(), report, output)); err != nil {
			return err
		}
		if report.Summary.Repairable > 0 {
			cluster.Tell("This plugin writes only if you name the tables and add --dry-run=false.")
		}
		if report.Summary.StillWrong() {
			return exitStatus(ExitStillWrong)
		}
		return nil
	})
}
