package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/controllers"
	"hms-operator.io/hms-operator/internal/podlog"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/internal/resources"
)

// Report prints the stored report of an IcebergTableRepair.
func Report() *cobra.Command {
	var output string
	var run int64
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	command := &cobra.Command{
		Use:   "report REPAIR",
		Short: "Print the whole report of an IcebergTableRepair",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			cluster, namespace, err := connect(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
			if err != nil {
				return err
			}
			report, err := loadReport(command.Context(), cluster, client.ObjectKey{Namespace: namespace, Name: names[0]}, run)
			if err != nil {
				return err
			}
			return printReport(command.OutOrStdout(), report, output)
		},
	}
	flags := command.Flags()
	flags.VarP(oneOf(&output, "table", "json"), "output", "o", "form of the report")
	flags.Int64Var(&run, "run", 0, "number of a run in status.history (default the last)")
	flags.StringVarP(&overrides.Context.Namespace, "namespace", "n", "", "as in kubectl")
	flags.StringVar(&overrides.CurrentContext, "context", "", "as in kubectl")
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "as in kubectl")
	return command
}

func connect(kubeconfig clientcmd.ClientConfig) (cluster client.Client, namespace string, err error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	if namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, "", err
	}
	scheme, err := controllers.Scheme()
	if err != nil {
		return nil, "", err
	}
	cluster, err = client.New(config, client.Options{Scheme: scheme})
	return cluster, namespace, err
}

func loadReport(ctx context.Context, cluster client.Reader, key client.ObjectKey, number int64) (*repair.Report, error) {
	var resource hmsv1.IcebergTableRepair
	if err := cluster.Get(ctx, key, &resource); err != nil {
		return nil, err
	}
	history := resource.Status.History
	if len(history) == 0 {
		return nil, fmt.Errorf("no run of %s has ended yet: its phase is %q", key.Name, resource.Status.Phase)
	}
	index := slices.IndexFunc(history, func(run hmsv1.RepairRun) bool { return number == 0 || run.Number == number })
	if index < 0 {
		return nil, fmt.Errorf("%s keeps only runs %d to %d", key.Name, history[len(history)-1].Number, history[0].Number)
	}
	run := history[index]
	if run.Summary == nil {
		return nil, fmt.Errorf("run %d left no report: %s", run.Number, run.Message)
	}

	var packed []byte
	for part, parts := 0, 1; part < parts; part++ {
		var stored corev1.ConfigMap
		if err := cluster.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: resources.ReportPartName(run.Job, part)}, &stored); err != nil {
			return nil, err
		}
		packed = append(packed, stored.BinaryData[resources.ReportKey]...)
		parts, _ = strconv.Atoi(stored.Annotations[resources.ReportPartsAnnotation]) // a wrong count fails the checksum
	}
	report := &repair.Report{}
	if err := podlog.Decompress(packed, report); err != nil {
		return nil, fmt.Errorf("the stored report of run %d is damaged: %w", run.Number, err)
	}
	if run.Phase == hmsv1.PhaseFailed {
		report.Warnings = append(report.Warnings, repair.Warning{Message: "This report is of only some shards: " + run.Message})
	}
	return report, nil
}
