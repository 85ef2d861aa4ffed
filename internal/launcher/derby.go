package launcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"hms-operator.io/hms-operator/internal/hiveconf"
	"hms-operator.io/hms-operator/internal/pause"
	"hms-operator.io/hms-operator/internal/podlog"
)

// versionFile, in Derby's folder, says which schema it holds. Asking Derby would take a JVM.
const versionFile = "hms-schema-version"

func (l *Launcher) prepareDerby(ctx context.Context) error {
	if err := l.lockVolume(ctx); err != nil {
		return err
	}
	needed, err := l.hive.schemaVersion("derby")
	if err != nil {
		return err
	}
	if _, err := os.Stat(hiveconf.DerbyDir); errors.Is(err, fs.ErrNotExist) {
		return l.createDerby(needed)
	}
	found, err := os.ReadFile(filepath.Join(hiveconf.DerbyDir, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a database that the user brought, which Hive checks for itself
	}
	if err != nil {
		return err
	}
	return l.hive.checkSchema(strings.TrimSpace(string(found)), needed)
}

// lockVolume waits for any other pod to leave the volume, which ReadWriteOnce lets two pods of one
// node share. The JVM inherits the descriptor, and so the lock.
func (l *Launcher) lockVolume(ctx context.Context) error {
	descriptor, err := unix.Open(filepath.Join(hiveconf.DataDir, "pod.lock"), unix.O_CREAT|unix.O_RDWR, 0o660)
	if err != nil {
		return &podlog.Cause{Reason: "VolumeNotWritable", Message: fmt.Sprintf(
			"user %d cannot write Derby's volume (%v): use storage that honours fsGroup, or change the folder's owner", os.Getuid(), err)}
	}
	for {
		if err := unix.Flock(descriptor, unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		l.Log.Info("waiting for another pod to leave Derby's volume")
		if err := pause.For(ctx, time.Second); err != nil {
			return err
		}
	}
}

// createDerby builds the database beside its place and then renames it, so that a crash never
// leaves half a schema.
func (l *Launcher) createDerby(version string) error {
	l.Log.Info("creating the schema", "version", version)
	draft := hiveconf.DerbyDir + ".draft"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	tool, err := l.java(l.hive.schemaToolClass(), "-dbType", "derby", "-initSchema", "-url", "jdbc:derby:"+draft+";create=true")
	if err != nil {
		return err
	}
	tool.Args = append([]string{tool.Args[0], "-XX:TieredStopAtLevel=1"}, tool.Args[1:]...)
	if output, err := tool.CombinedOutput(); err != nil {
		_, _ = os.Stderr.Write(output)
		return &podlog.Cause{Reason: "SchemaFailed", Message: fmt.Sprintf("Hive's schema tool could not create the Derby database (%v): see the pod's log, and check that the volume has room", err)}
	}
	if err := os.WriteFile(filepath.Join(draft, versionFile), []byte(version+"\n"), 0o660); err != nil {
		return err
	}
	if err := syncFile(filepath.Join(draft, versionFile)); err != nil {
		return err
	}
	return errors.Join(os.Rename(draft, hiveconf.DerbyDir), syncFile(hiveconf.DataDir))
}

func syncFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
