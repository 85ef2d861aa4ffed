package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	// Bucket is the bucket, or container, that every store starts with.
	Bucket = "iceberg"
	// Region is the region that S3 clients must name.
	Region = "us-east-1"
)

// S3Options configures an S3 server.
type S3Options struct {
	// ListenAddress is the IP address of the S3 port. It defaults to loopback.
	ListenAddress string
}

// S3 is a SeaweedFS server that refuses requests without its credentials.
type S3 struct {
	*server
	Endpoint  string
	AccessKey string
	SecretKey string
	Client    *s3.Client
	// Master, Filer and Volume are the URLs of the parts behind the S3 port.
	Master, Filer, Volume string
}

// S3 starts SeaweedFS with an empty Bucket.
func (r *Rig) S3(options S3Options) (*S3, error) {
	seaweedfs, err := Tool("seaweedfs")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("seaweedfs")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(8)
	if err != nil {
		return nil, err
	}
	host := cmp.Or(options.ListenAddress, loopback)
	store := &S3{Endpoint: "http://" + hostPort(host, ports[0]), AccessKey: "rig-access-key", SecretKey: "rig-secret-key"}
	store.Master = "http://" + hostPort(loopback, ports[2])
	store.Volume, store.Filer = "http://"+hostPort(loopback, ports[4]), "http://"+hostPort(loopback, ports[6])
	store.Client = s3.New(s3.Options{
		BaseEndpoint: &store.Endpoint,
		Region:       Region,
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider(store.AccessKey, store.SecretKey, ""),
	})

	identities := fmt.Sprintf(`{"identities": [{"name": "rig", "credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Admin", "Read", "List", "Tagging", "Write"]}]}`, store.AccessKey, store.SecretKey)
	if err := writeFiles(map[string]string{filepath.Join(dir, "s3.json"): identities}); err != nil {
		return nil, err
	}
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=" + loopback, "-ip.bind=" + loopback,
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024",
		"-volume.max=500", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.ip.bind=" + host, "-s3.localSocket=s3.sock", "-s3.port.iceberg=0",
	}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
		// No flag moves this socket out of /tmp.
		r.onClose(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[2*i+1])) })
	}
	store.server = &server{
		dir:        dir,
		command:    func() *exec.Cmd { return exec.Command(filepath.Join(seaweedfs, "bin", "weed"), args...) },
		probe:      store.acceptsWrites,
		stopSignal: syscall.SIGKILL,
	}
	return store, r.serve(store.server)
}

// Env returns the variables that point an AWS SDK at the server.
func (s *S3) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + s.AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + s.SecretKey,
		"AWS_REGION=" + Region,
		"AWS_ENDPOINT_URL_S3=" + s.Endpoint,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// CreateBucket makes one more bucket.
func (s *S3) CreateBucket(name string) error {
	_, err := s.Client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	return err
}

func (s *S3) acceptsWrites(ctx context.Context) error {
	bucket, key := aws.String(Bucket), aws.String("probe")
	once := func(o *s3.Options) { o.RetryMaxAttempts = 1 }

	_, err := s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket}, once)
	if _, exists := errors.AsType[*types.BucketAlreadyExists](err); err != nil && !exists {
		return err
	}
	if _, err := s.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("probe")}, once); err != nil {
		return err
	}
	_, err = s.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key}, once)
	return err
}

// hadoopProperties points S3A at the server, under all three of its schemes.
func (s *S3) hadoopProperties() map[string]string {
	const s3a = "org.apache.hadoop.fs.s3a."
	return map[string]string{
		"fs.s3.impl":                      s3a + "S3AFileSystem",
		"fs.s3n.impl":                     s3a + "S3AFileSystem",
		"fs.s3a.endpoint":                 s.Endpoint,
		"fs.s3a.endpoint.region":          Region,
		"fs.s3a.path.style.access":        "true",
		"fs.s3a.aws.credentials.provider": s3a + "SimpleAWSCredentialsProvider",
		"fs.s3a.access.key":               s.AccessKey,
		"fs.s3a.secret.key":               s.SecretKey,
		"fs.s3a.fast.upload.buffer":       "array",
		"fs.s3a.multipart.size":           "5M", // each new file allocates this much
	}
}
