package store

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestLocations(t *testing.T) {
	for text, want := range map[string]location{
		"S3A://b/k%20?#/f":       {kindS3, "S3A", "b", "k%20?#/f"},
		"abfss://c@a.dfs.net/k":  {kindAzure, "abfss", "c@a.dfs.net", "k"},
		"hdfs://nn:8020/a/b":     {kindHDFS, "hdfs", "nn:8020", "/a/b"},
		"file:/a":                {kindLocal, "file", "", "/a"},
		"file:///a":              {kindLocal, "file", "", "/a"},
		"/warehouse/10:30/table": {kindLocal, "file", "", "/warehouse/10:30/table"},
	} {
		if have, err := parseLocation(text); err != nil || have != want {
			t.Errorf("%s: %+v, %v", text, have, err)
		}
	}
	if _, err := parseLocation("relative/path"); !errors.Is(err, ErrUnknownScheme) {
		t.Error(err)
	}
	if a, b := SpellLike("s3://b/old", "s3a://b/new"), SpellLike("hdfs://n/old", "s3a://b/new"); a != "s3a://b/old" || b != "hdfs://n/old" {
		t.Error(a, b)
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("s3a://bucket/key")
	f.Fuzz(func(t *testing.T, text string) {
		if place, err := parseLocation(text); err == nil && !strings.HasSuffix(text, strings.TrimPrefix(place.path, "/")) {
			t.Fatalf("%+v", place)
		}
	})
}

func TestUnreadableOnlyIfEveryTryBreaksOff(t *testing.T) {
	faults := []error{ErrUnreadable, &refusal{500, "500"}, ErrUnreadable}
	err := new(health).retry(t.Context(), time.Minute, func(context.Context, func()) error {
		fault := faults[0]
		faults = faults[1:]
		return fault
	})
	if err == nil || errors.Is(err, ErrUnreadable) || len(faults) > 0 {
		t.Error(err, faults)
	}
}

func TestDeadStoreIsNotAskedAboutEveryTable(t *testing.T) {
	var bucket health
	tries := 0
	for range 10 * outageFailures {
		if bucket.retry(t.Context(), time.Minute, func(context.Context, func()) error { tries++; return errSilent }) == nil {
			t.Fatal("no error")
		}
	}
	if tries != outageFailures {
		t.Errorf("%d tries", tries)
	}
}
