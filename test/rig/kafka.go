package rig

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The login that a Kafka takes, under either SCRAM mechanism.
const (
	KafkaUser     = "sync"
	KafkaPassword = "rig-kafka-password"
)

// KafkaOptions configures a broker.
type KafkaOptions struct {
	// ListenAddress is an IP address. It defaults to loopback.
	ListenAddress string
	// TLS adds the two listeners that need a certificate.
	TLS *Certificate
	// Config holds lines of server.properties, which win over the rig's own.
	Config []string
}

// Kafka is a cluster of one broker, which makes no topic unless it is asked to.
type Kafka struct {
	*server
	// Each is a listener's host:port.
	Addr, SASLAddr, TLSAddr, SASLTLSAddr string
}

// Kafka formats a broker's storage, starts it, and waits until it serves.
func (r *Rig) Kafka(options KafkaOptions) (*Kafka, error) {
	tool, err := Tool("kafka")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("kafka")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(5)
	if err != nil {
		return nil, err
	}
	j, err := newJVM("java-17", dir, false)
	if err != nil {
		return nil, err
	}
	j.classPath = append(j.classPath, filepath.Join(tool, "*"))

	host, controller := cmp.Or(options.ListenAddress, loopback), hostPort(loopback, ports[4])
	k := &Kafka{Addr: hostPort(host, ports[0]), SASLAddr: hostPort(host, ports[1]), TLSAddr: hostPort(host, ports[2]), SASLTLSAddr: hostPort(host, ports[3])}
	properties, keystore := filepath.Join(dir, "server.properties"), filepath.Join(dir, "keystore.pem")
	files, listeners := map[string]string{}, "PLAINTEXT://"+k.Addr+",SASL_PLAINTEXT://"+k.SASLAddr
	lines := []string{
		"process.roles=broker,controller", "node.id=1", "log.dirs=" + filepath.Join(dir, "data"),
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=1@" + controller,
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
		"auto.create.topics.enable=false", "log.cleaner.dedupe.buffer.size=4000000", "sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512",
		// A broker that was killed is let back in once its session has run out.
		"broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=500",
	}
	for _, listener := range []string{"sasl_plaintext.scram-sha-256", "sasl_plaintext.scram-sha-512", "sasl_ssl.scram-sha-256", "sasl_ssl.scram-sha-512"} {
		lines = append(lines, "listener.name."+listener+".sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;")
	}
	if certificate := options.TLS; certificate != nil {
		files[keystore] = string(certificate.Key) + string(certificate.Server)
		listeners += ",SSL://" + k.TLSAddr + ",SASL_SSL://" + k.SASLTLSAddr
		lines = append(lines, "ssl.keystore.type=PEM", "ssl.keystore.location="+keystore)
	}
	lines = append(lines, "advertised.listeners="+listeners, "listeners="+listeners+",CONTROLLER://"+controller)
	files[properties] = strings.Join(append(lines, options.Config...), "\n")
	if err := writeFiles(files); err != nil {
		return nil, err
	}

	k.server = &server{dir: dir, command: func() *exec.Cmd { return j.command("kafka.Kafka", properties) }, probe: k.answers, stopSignal: syscall.SIGTERM}
	login := fmt.Sprintf("=[name=%s,password=%s]", KafkaUser, KafkaPassword)
	if err := runProcess(j.command("kafka.tools.StorageTool", "format", "--cluster-id", "hms-operator-rig-kafkA", "--config", properties,
		"--add-scram", "SCRAM-SHA-256"+login, "--add-scram", "SCRAM-SHA-512"+login), k.LogPath()); err != nil {
		return nil, err
	}
	return k, r.serve(k.server)
}

func (k *Kafka) answers(ctx context.Context) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(k.Addr))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Ping(ctx)
}
