package rig

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	azureAccount   = "rigaccount"
	azureAuthority = Bucket + "@" + azureAccount + ".dfs.core.windows.net"
	azureKey       = "rig-azure-key"
)

// Azure is Azurite's blob service. It has no Data Lake (dfs) API.
type Azure struct {
	*server
	// Endpoint is http://host:port/account.
	Endpoint string
	Account  string
	// Key is the account's shared key, in base64.
	Key string
	// URI is the top of the container Bucket, with no slash at its end.
	URI string
}

// Azure starts the emulator with an empty container, Bucket.
func (r *Rig) Azure() (*Azure, error) {
	node, err := Tool("node")
	if err != nil {
		return nil, err
	}
	azurite, err := Tool("azurite")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("azurite")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	address := hostPort(loopback, ports[0])
	a := &Azure{
		Endpoint: "http://" + address + "/" + azureAccount,
		Account:  azureAccount,
		Key:      base64.StdEncoding.EncodeToString([]byte(azureKey)),
		URI:      "abfss://" + azureAuthority,
	}
	command := func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(node, "bin", "node"), filepath.Join(azurite, "node_modules", ".bin", "azurite-blob"),
			"--blobHost", loopback, "--blobPort", strconv.Itoa(ports[0]), "--location", dir,
			"--disableTelemetry", "--skipApiVersionCheck", "--silent")
		cmd.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+a.Account+":"+a.Key)
		return cmd
	}
	a.server = &server{dir: dir, command: command, probe: acceptsConnections(address), stopSignal: syscall.SIGTERM}
	if err := r.serve(a.server); err != nil {
		return nil, err
	}
	return a, a.CreateContainer(Bucket)
}

// CreateContainer makes one more container.
func (a *Azure) CreateContainer(name string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPut, a.Endpoint+"/"+name+"?restype=container", http.NoBody)
	if err != nil {
		return err
	}
	const apiVersion = "2021-08-06"
	date := time.Now().UTC().Format(http.TimeFormat)
	signature := hmac.New(sha256.New, []byte(azureKey))
	fmt.Fprintf(signature, "PUT%sx-ms-date:%s\nx-ms-version:%s\n/%s%s\nrestype:container",
		strings.Repeat("\n", 12), date, apiVersion, a.Account, request.URL.Path) // eleven standard headers are empty

	request.Header.Set("X-Ms-Date", date)
	request.Header.Set("X-Ms-Version", apiVersion)
	request.Header.Set("Authorization", "SharedKey "+a.Account+":"+base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	_, err = send(request)
	return err
}

// ConnectionString points Azure's libraries at the emulator.
func (a *Azure) ConnectionString() string {
	return fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=%s;", a.Account, a.Key, a.Endpoint)
}

// Env returns the variable that holds the ConnectionString.
func (a *Azure) Env() []string {
	return []string{"AZURE_STORAGE_CONNECTION_STRING=" + a.ConnectionString()}
}

// PyIcebergProperties lets Rig.PyIceberg keep tables under URI.
func (a *Azure) PyIcebergProperties() map[string]string {
	return map[string]string{"adls.connection-string": a.ConnectionString()}
}
