//go:build e2e && full

package lake

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

func TestFullGCS(t *testing.T) {
	own := fixture.Must(rig.New())
	defer own.Close()
	emulator := fixture.Must(own.GCS())
	client := fixture.Must(own.PyIceberg(usual().uri, nil, emulator.PyIcebergProperties()))
	exercise(t, client, emulator.URI, "gs://absent", emulator.Env(), func(path string) {
		fixture.Request(http.MethodDelete, emulator.Endpoint+"/storage/v1/b/"+rig.Bucket+"/o/"+url.PathEscape(path))
	})
}

func TestFullAzure(t *testing.T) {
	own := fixture.Must(rig.New())
	defer own.Close()
	emulator := fixture.Must(own.Azure())
	client := fixture.Must(own.PyIceberg(usual().uri, nil, emulator.PyIcebergProperties()))
	blobs := fixture.Must(azblob.NewClientFromConnectionString(emulator.ConnectionString(), nil))
	exercise(t, client, emulator.URI, strings.Replace(emulator.URI, rig.Bucket+"@", "absent@", 1),
		[]string{"AZURE_STORAGE_BLOB_ENDPOINT=" + emulator.Endpoint, "AZURE_STORAGE_KEY=" + emulator.Key},
		func(path string) { fixture.Must(blobs.DeleteBlob(ctx, rig.Bucket, path, nil)) })
}

// SeaweedFS takes a long while to give up on each read of such a file.
func TestFullContentLostBehindItsName(t *testing.T) {
	t.Parallel()
	table := usualTable(t, 3)
	objects.LoseContent(table.newest())
	wantText(t, table.wantUntouched(repair.Failed, repair.Unreadable).Message, "--unreadable-is-lost")
	table.wantRepaired(repair.Unreadable, table.versions[2], repair.Proven, "--unreadable-is-lost")
	table.wantRows(1, 2)
}
