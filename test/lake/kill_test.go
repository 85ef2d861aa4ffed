//go:build e2e

package lake

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/podlog"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

// tripwire passes TCP to a server, and calls back after each message that it has passed on.
func tripwire(t *testing.T, upstream string, sent func()) (address string, settled func()) {
	listener := fixture.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	var sessions sync.WaitGroup
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			sessions.Go(func() {
				defer client.Close()
				server := fixture.Must(net.Dial("tcp", upstream)).(*net.TCPConn)
				defer server.Close()
				go func() {
					_, _ = io.Copy(writerFunc(func(message []byte) (int, error) {
						defer sent()
						return server.Write(message)
					}), client)
					_ = server.CloseWrite()
				}()
				// The server finishes what it was sent, though no one is left to hear of it.
				_, _ = io.Copy(writerFunc(func(answer []byte) (int, error) {
					_, _ = client.Write(answer)
					return len(answer), nil
				}), server)
			})
		}
	}()
	return listener.Addr().String(), sessions.Wait
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(content []byte) (int, error) { return w(content) }

// TestKillAtEveryPoint kills a Job's process right after each message that it sends to the catalog
// in turn, each time on another broken table, and then lets one more attempt finish them all.
func TestKillAtEveryPoint(t *testing.T) {
	stack := usual()
	upstreams := map[string]string{"thrift": stack.metastore.Addr, "sql": net.JoinHostPort(stack.database.Server.Host, fmt.Sprint(stack.database.Server.Port))}
	for path, upstream := range upstreams {
		t.Run(path, func(t *testing.T) {
			var remaining atomic.Int64
			var victim atomic.Pointer[exec.Cmd]
			address, settled := tripwire(t, upstream, func() {
				if remaining.Add(-1) == 0 {
					_ = victim.Load().Process.Kill()
				}
			})
			job := func(via string, glob string) *exec.Cmd {
				flags := strings.Replace(strings.Join(stack.paths()[path], " "), upstream, via, 1)
				return stack.command(nil, append([]string{"pod", "repair", "--run-id", "killed-" + path, glob}, strings.Fields(flags)...)...)
			}

			model := stack.newTable(t, stack.python(), rig.TableOptions{}, 1)
			good, lost := model.newest(), model.commit(model.client.AddColumn(model.name, "extra"))
			content := objects.Read(lost)
			var tables []*table
			untouched := 0
			for point, survived := int64(1), false; !survived; point++ {
				next := &table{T: t, stack: stack, name: fmt.Sprintf("killed_%s.t%d", path, point), client: model.client}
				tables = append(tables, next)
				objects.Write(lost, content)
				fixture.Check(next.client.RegisterTable(next.name, lost))
				objects.Delete(lost)

				command := job(address, next.name)
				remaining.Store(point)
				victim.Store(command)
				survived = command.Run() == nil
				settled()

				switch entry := next.entry(); {
				case entry.Pointer() == lost && len(entry.Columns) == 3 && entry.Parameters[catalog.RecordKey] == "":
					untouched++
				case entry.Pointer() == good && len(entry.Columns) == 2 && entry.Parameters[catalog.RecordKey] != "":
				default:
					t.Fatalf("killed after message %d, the table is half repaired: %+v", point, entry)
				}
			}
			t.Logf("killed at %d points, which left %d tables untouched and %d locks", len(tables)-1, untouched, stack.lockCount())
			if untouched == 0 || untouched == len(tables)-1 {
				t.Error("the kills must fall on both sides of the commit")
			}

			var report repair.Report
			last := job(upstream, "killed_"+path+".*")
			last.Args = append(last.Args, "--allow-mass-repair")
			fixture.Check(podlog.ReadResult(bytes.NewReader(fixture.Must(last.Output())), &report))
			if report.Summary.Repaired != len(tables) || stack.lockCount() > 0 {
				t.Fatalf("of %d tables, the last attempt reports %+v and leaves %d locks", len(tables), report, stack.lockCount())
			}
			tables[len(tables)/2].wantRows(1)
		})
	}
}
