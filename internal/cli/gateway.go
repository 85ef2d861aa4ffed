package cli

import (
	"net"

	"github.com/spf13/cobra"

	"hms-operator.io/hms-operator/internal/gateway"
)

// Gateway runs the Thrift front of a metastore.
func Gateway() *cobra.Command {
	var listen, upstream string
	command := &cobra.Command{
		Use:   "gateway --listen HOST:PORT --upstream HOST:PORT",
		Short: "Let Spark and pyiceberg use a Hive 4.0.1 or later metastore",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", listen)
			if err != nil {
				return err
			}
			(&gateway.Gateway{Upstream: upstream, Log: serverLog()}).Serve(command.Context(), listener)
			return nil
		},
	}
	command.Flags().StringVar(&listen, "listen", "", "address that clients connect to")
	command.Flags().StringVar(&upstream, "upstream", "", "address of the metastore")
	return command
}
