package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"hms-operator.io/hms-operator/internal/catalog/thrift"
	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/gateway"
)

type gatewayFlags struct {
	listen, upstream, httpListen string
	database                     databaseFlags
}

// Gateway runs the Thrift front of a metastore.
func Gateway() *cobra.Command {
	var f gatewayFlags
	command := &cobra.Command{
		Use:   "gateway --listen HOST:PORT --upstream HOST:PORT",
		Short: "Let Spark and pyiceberg use a metastore of Hive 4.0.1 or later",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.run(command.Context()) },
	}
	command.Flags().StringVar(&f.listen, "listen", "", "address that clients connect to")
	command.Flags().StringVar(&f.upstream, "upstream", "", "address of the metastore")
	command.Flags().StringVar(&f.httpListen, "http-listen", "", "address for /readyz and /livez")
	f.database.register(command.Flags(), "asked for the cause when the metastore is not ready")
	return command
}

func (f *gatewayFlags) run(ctx context.Context) error {
	if f.listen == "" || f.upstream == "" {
		return errors.New("give both --listen HOST:PORT and --upstream HOST:PORT")
	}
	upstream, err := thrift.ParseURI(f.upstream)
	if err != nil {
		return err
	}
	log := serverLog()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return err
	}
	if f.httpListen != "" {
		if err := f.serveProbes(ctx, upstream, log); err != nil {
			return err
		}
	}
	(&gateway.Gateway{Upstream: upstream, Log: log}).Serve(ctx, listener)
	return nil
}

func (f *gatewayFlags) serveProbes(ctx context.Context, upstream string, log *slog.Logger) error {
	readiness := &gateway.Readiness{Upstream: upstream, Log: log}
	config, err := f.database.config()
	if err != nil {
		return err
	}
	if config != nil {
		if readiness.Database, err = database.Open(*config); err != nil {
			return err
		}
		readiness.Database.SetMaxIdleConns(0) // a kept connection would hide a password that has changed
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.httpListen)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /readyz", readiness)
	routes.HandleFunc("GET /livez", func(http.ResponseWriter, *http.Request) {})
	go func() {
		log.Error("the probes have stopped", "error", (&http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
	}()
	return nil
}
