package stream

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"hms-operator.io/hms-operator/internal/metasync"
)

// reader reads partition 0 of a topic, and fails rather than skip a record.
type reader struct {
	client *kgo.Client
	next   int64
}

// newReader starts at the oldest record.
func (s *Stream) newReader(ctx context.Context, topic string) (*reader, error) {
	start, err := offset(ctx, s.admin.ListStartOffsets, topic)
	if err != nil {
		return nil, err
	}
	client, err := s.config.client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(start)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.KeepControlRecords(), kgo.FetchMaxWait(time.Second))
	return &reader{client, start}, err
}

// poll waits at most so long for up to limit records. Zero is no limit.
func (r *reader) poll(ctx context.Context, wait time.Duration, limit int, visit func(*kgo.Record)) error {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	fetches := r.client.PollRecords(waiting, limit)
	fetches.EachRecord(func(record *kgo.Record) {
		if r.next = record.Offset + 1; !record.Attrs.IsControl() {
			visit(record)
		}
	})
	if err := fetches.Err(); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return ctx.Err()
}

func (r *reader) readTo(ctx context.Context, end int64, visit func(*kgo.Record)) error {
	for r.next < end {
		before := r.next
		if err := r.poll(ctx, timeout, 0, visit); err != nil {
			return err
		}
		if r.next == before {
			return errors.New("it sends no records")
		}
	}
	return nil
}

// Message is an event, or the reason why a record is none.
type Message struct {
	Offset int64
	Event  *metasync.Event
	Err    error
}

func (s *Stream) concerns(source, catalog string) bool {
	return catalog == s.catalog && (s.source == "" || source == s.source)
}

// decoding passes on what is malformed, and the events of this stream's catalog and source.
func (s *Stream) decoding(visit func(Message)) func(*kgo.Record) {
	return func(record *kgo.Record) {
		if event, err := metasync.Decode(record.Value); err != nil || s.concerns(event.Source, event.Catalog) {
			visit(Message{record.Offset, event, err})
		}
	}
}

// Next returns the offset of the first event that has not been read.
func (s *Stream) Next() int64 {
	if s.tail == nil {
		return 0
	}
	return s.tail.next
}

// Poll waits at most so long for the messages that follow Load's.
func (s *Stream) Poll(ctx context.Context, wait time.Duration, limit int) (messages []Message, err error) {
	err = s.tail.poll(ctx, wait, limit, s.decoding(func(message Message) { messages = append(messages, message) }))
	return messages, s.config.explain(err)
}
