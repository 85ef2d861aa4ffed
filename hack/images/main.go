// Command images writes the project's container images as tarballs. It needs no Docker daemon and
// no base image, and the same inputs give the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	root := flag.String("root", "..", "top folder of the project")
	version := flag.String("version", "dev", "tag of the operator's image")
	hiveVersions := flag.String("hive-version", "4.0.1 3.1.3", "Hive releases, between spaces, of which each gets an image")
	flag.Parse()

	if err := run(*root, *version, strings.Fields(*hiveVersions)); err != nil {
		log.Fatal("images: ", err)
	}
}

func run(root, version string, hiveVersions []string) error {
	parts, partsErr := installTool(root, "image-parts")
	drivers, driversErr := installTool(root, "hive-4.0.1")
	awsJDBC, awsErr := installTool(root, "aws-jdbc")
	if err := errors.Join(partsErr, driversErr, awsErr); err != nil {
		return err
	}
	images := []image{
		operatorImage(parts, drivers, awsJDBC, filepath.Join(root, "bin", "hms-operator"), version),
		seaweedfsImage(parts),
		pauseImage(parts),
	}
	for _, hiveVersion := range hiveVersions {
		release, err := installRelease(root, hiveVersion, parts)
		if err != nil {
			return err
		}
		images = append(images, metastoreImage(parts, awsJDBC, release))
	}
	out := filepath.Join(root, "dist", "images")
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, image := range images {
		if err := image.writeIfChanged(out); err != nil {
			return fmt.Errorf("%s: %w", image.tag, err)
		}
	}
	return nil
}

// release is what one metastore image has beyond the parts of every image.
type release struct {
	version string
	// java holds the runtime, in opt/java.
	java string
	hive tool
	pins []string
}

func installRelease(root, version string, parts tool) (release, error) {
	hive, err := installTool(root, "hive-"+version)
	r := release{version: version, java: parts.path("java"), hive: hive, pins: []string{hive.pin()}}
	if err != nil || !strings.HasPrefix(version, "3.") {
		return r, err
	}
	// Hive 3 runs on no later Java.
	jre, err := installTool(root, "jre-8")
	r.java, r.pins = string(jre), append(r.pins, jre.pin())
	return r, err
}

// tool is the folder of something that hack/install.sh installed.
type tool string

func installTool(root, name string) (tool, error) {
	cmd := exec.Command(filepath.Join(root, "hack", "install.sh"), name)
	cmd.Stderr = os.Stderr
	folder, err := cmd.Output()
	return tool(strings.TrimSpace(string(folder))), err
}

func (t tool) path(name string) string { return filepath.Join(string(t), name) }

// pin names a file that changes whenever the tool does.
func (t tool) pin() string { return t.path(".pin") }
