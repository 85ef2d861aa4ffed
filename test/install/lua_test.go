package install

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/test/fixture"
)

// healthChecks are the settings that users give to Argo CD.
var healthChecks = sync.OnceValue(func() map[string]any {
	return fixture.Must(objects(string(fixture.Must(os.ReadFile("config/argocd/argocd-cm.yaml")))))[0].Object["data"].(map[string]any)
})

// health runs a resource's check with no more libraries than Argo CD opens.
func health(object *unstructured.Unstructured) string {
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	lua.OpenBase(vm)
	lua.OpenTable(vm)
	vm.SetGlobal("obj", toLua(vm, object.Object))
	fixture.Check(vm.DoString(healthChecks()["resource.customizations.health.hms-operator.io_"+object.GetKind()].(string)))
	return fmt.Sprintf("%s: %s", vm.GetField(vm.Get(-1), "status"), vm.GetField(vm.Get(-1), "message"))
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			table.RawSetString(key, toLua(vm, field))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}

// awaitHealth reads a resource until its check gives a status, with these words in the message.
func awaitHealth(t *testing.T, object *unstructured.Unstructured, status, words string) {
	t.Helper()
	fixture.Eventually(t, patience, func() error {
		fixture.Check(cluster.Get(ctx, client.ObjectKeyFromObject(object), object))
		if have := health(object); !strings.HasPrefix(have, status+": ") || !strings.Contains(have, words) {
			return fmt.Errorf("%s %s: want %s with %q, have %s", object.GetKind(), object.GetName(), status, words, have)
		}
		return nil
	})
}
