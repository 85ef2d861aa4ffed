package rig

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var projectRoot = sync.OnceValues(func() (string, error) {
	goMod, err := output(exec.Command("go", "env", "GOMOD"))
	return filepath.Dir(goMod), err
})

var builtBinary = sync.OnceValues(func() (string, error) {
	root, err := projectRoot()
	if err != nil {
		return "", err
	}
	_, err = output(exec.Command("make", "-C", root, "build"))
	return filepath.Join(root, "bin", "hms-operator"), err
})

// Root returns the top folder of the project.
func Root() (string, error) { return projectRoot() }

// Binary builds hms-operator, once a process, and returns its path.
func Binary() (string, error) { return builtBinary() }

// Tool installs a tool of hack/tools/tools.txt, unless it is there already, and returns its folder.
func Tool(name string) (string, error) {
	root, err := projectRoot()
	if err != nil {
		return "", err
	}
	return output(exec.Command(filepath.Join(root, "hack", "install.sh"), name))
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
