// Package gateway is the Thrift front of a metastore pod. It rewrites the two calls that Hive 4.0.1
// removed and that Spark and pyiceberg still make, and copies everything else byte for byte.
package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

const (
	// Hive's own limit on a message is a Java int, so this refuses nothing that Hive would take.
	maxMessageBytes  = math.MaxInt32
	dialTimeout      = 5 * time.Second
	acceptRetryDelay = 100 * time.Millisecond
)

// Gateway passes each client's connection to its own connection to Hive.
type Gateway struct {
	Upstream string
	Log      *slog.Logger
}

// Serve accepts clients until ctx ends.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var sessions sync.WaitGroup
	defer sessions.Wait()
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// Running out of file descriptors must not cut off the clients that are connected.
			g.Log.Error("cannot accept a client", "error", err)
			time.Sleep(acceptRetryDelay)
			continue
		}
		sessions.Go(func() {
			if err := g.serveClient(ctx, client); err != nil && ctx.Err() == nil {
				g.Log.Warn("connection failed", "client", client.RemoteAddr().String(), "error", err)
			}
		})
	}
}

func (g *Gateway) serveClient(ctx context.Context, client net.Conn) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	hive, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", g.Upstream)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = hive.Close() })
	// Hive sees every client as loopback, so this line is the record of who connected.
	g.Log.Info("client connected", "client", client.RemoteAddr().String(), "seenByHiveAs", hive.LocalAddr().String())
	return relay(client, hive)
}

// relay passes calls one at a time, as Hive serves them, until the client hangs up.
func relay(client, hive io.ReadWriter) error {
	calls, replies := wire.NewReader(client, maxMessageBytes), wire.NewReader(hive, maxMessageBytes)
	for {
		header, err := calls.PeekHeader()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, wire.ErrOtherProtocol):
			return splice(client, calls.Rest(), hive, replies.Rest())
		case err != nil:
			return err
		}
		if removed, found := removedCalls[header.Name]; found && header.Type == wire.Call {
			err = removed.relay(calls, hive, replies, client)
		} else if _, err = calls.CopyMessage(hive); err == nil && header.Type != wire.Oneway {
			_, err = replies.CopyMessage(client)
		}
		if err != nil {
			return err
		}
	}
}

func (c removedCall) relay(calls *wire.Reader, hive io.Writer, replies *wire.Reader, client io.Writer) error {
	call, err := calls.ReadMessage()
	if err != nil {
		return err
	}
	if _, err := hive.Write(c.request(call).Encode()); err != nil {
		return err
	}
	reply, err := replies.ReadMessage()
	if err != nil {
		return err
	}
	_, err = client.Write(c.reply(call.Name, reply).Encode())
	return err
}

// splice copies a stream that the gateway cannot read, until either side ends.
func splice(client io.Writer, fromClient io.Reader, hive io.Writer, fromHive io.Reader) error {
	ended := make(chan error, 2)
	pump := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go pump(hive, fromClient)
	go pump(client, fromHive)
	return <-ended
}
