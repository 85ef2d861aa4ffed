// Command images writes the project's container images as tarballs. It needs no Docker daemon and
// no base image, and the same inputs give the same bytes.
package main

import (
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
	hiveVersion := flag.String("hive-version", "4.0.1", "Hive release in the metastore's image")
	flag.Parse()

	if err := run(*root, *version, *hiveVersion); err != nil {
		log.Fatal("images: ", err)
	}
}

func run(root, version, hiveVersion string) error {
	parts, err := installTool(root, "image-parts")
	if err != nil {
		return err
	}
	hive, err := installTool(root, "hive-"+hiveVersion)
	if err != nil {
		return err
	}
	out := filepath.Join(root, "dist", "images")
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, image := range []image{
		operatorImage(parts, filepath.Join(root, "bin", "hms-operator"), version),
		metastoreImage(parts, hive, hiveVersion),
		seaweedfsImage(parts),
		pauseImage(parts),
	} {
		if err := image.writeIfChanged(out); err != nil {
			return fmt.Errorf("%s: %w", image.tag, err)
		}
	}
	return nil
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
