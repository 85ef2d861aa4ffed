package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	s3PageSize        = 1000
	s3IdleConnections = 256
)

// S3Options say where S3 or its look-alike is.
type S3Options struct {
	Endpoint string
	Region   string
	// PathStyle is on by default wherever an endpoint is given.
	PathStyle *bool
	// CAFile holds the PEM certificates that sign the endpoint's.
	CAFile string
}

type s3Client struct{ *s3.Client }

func newS3Client(options S3Options) (*s3Client, error) {
	loaders := []func(*config.LoadOptions) error{
		config.WithRegion(options.Region),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
			transport.MaxIdleConns, transport.MaxIdleConnsPerHost = s3IdleConnections, s3IdleConnections
		})),
	}
	if options.CAFile != "" {
		bundle, err := os.ReadFile(options.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the S3 CA bundle: %w", err)
		}
		loaders = append(loaders, config.WithCustomCABundle(bytes.NewReader(bundle)))
	}
	settings, err := config.LoadDefaultConfig(context.Background(), loaders...)
	if err != nil {
		return nil, fmt.Errorf("loading the AWS settings: %w", err)
	}
	return &s3Client{s3.NewFromConfig(settings, func(client *s3.Options) {
		client.Region = cmp.Or(client.Region, "us-east-1")
		client.Retryer = aws.NopRetryer{}
		client.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if options.Endpoint != "" {
			client.BaseEndpoint = &options.Endpoint
		}
		client.UsePathStyle = client.BaseEndpoint != nil
		if options.PathStyle != nil {
			client.UsePathStyle = *options.PathStyle
		}
	})}, nil
}

type s3Bucket struct {
	client *s3Client
	name   string
	// region is set once S3 has said that the bucket is in another region than the client's.
	region atomic.Pointer[string]
	// unversioned is set once S3 has said that the bucket keeps no versions.
	unversioned atomic.Bool
}

func (b *s3Bucket) inRegion(options *s3.Options) {
	options.Region = cmp.Or(aws.ToString(b.region.Load()), options.Region)
}

func (b *s3Bucket) open(ctx context.Context, key string) (io.ReadCloser, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key}, b.inRegion)
	if err != nil {
		return nil, b.explain(key, err)
	}
	return object.Body, nil
}

func (b *s3Bucket) openTail(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: new("bytes=-1")}, b.inRegion)
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.HTTPStatusCode() == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, 0, nil
	}
	if err != nil {
		return nil, 0, b.explain(key, err)
	}
	_, total, _ := strings.Cut(aws.ToString(object.ContentRange), "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		return object.Body, size, nil
	}
	return object.Body, aws.ToInt64(object.ContentLength), nil
}

func (b *s3Bucket) folder(path string) Lister {
	return func(ctx context.Context, prefix string, limit int) ([]string, error) {
		// Never StartAfter: SeaweedFS can answer it with keys outside the prefix, or wrongly with none.
		pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{
			Bucket: &b.name, Prefix: new(path + prefix), Delimiter: new("/"), MaxKeys: new(int32(min(limit, s3PageSize))),
		})
		var names []string
		for pages.HasMorePages() && len(names) < limit {
			page, err := pages.NextPage(ctx, b.inRegion)
			if err != nil {
				return nil, b.explain("", err)
			}
			for _, object := range page.Contents {
				names = append(names, strings.TrimPrefix(aws.ToString(object.Key), path))
			}
		}
		return names[:min(len(names), limit)], nil
	}
}

// explain sorts an error. Only the code NoSuchKey is evidence: any proxy can answer a bare 404.
func (b *s3Bucket) explain(key string, err error) error {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.HTTPStatusCode() == 0 {
		return err
	}
	status, code := response.HTTPStatusCode(), ""
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	if region := response.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && status == http.StatusMovedPermanently {
		b.region.Store(&region)
		return fmt.Errorf("bucket %s is in region %s", b.name, region)
	}
	if code == "NoSuchKey" && status == http.StatusNotFound && key != "" {
		return ErrNotFound
	}
	text := fmt.Sprintf("S3 answered %d %s", status, code)
	switch {
	case code == "NoSuchBucket":
		text += fmt.Sprintf(": this endpoint has no bucket %q", b.name)
	case status == http.StatusForbidden:
		text += ": check the credentials, and grant s3:GetObject and s3:ListBucket, without which S3 hides that a file is missing"
	}
	return &refusal{status, text}
}
