// Command apidocs prints the API reference. It reads the CRDs that are generated from the types, and
// so tells just what the API server enforces.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensions.JSONSchemaProps

func main() {
	log.SetFlags(0)
	fmt.Print("# API reference\n\nGenerated from the types in `api/v1alpha1` by `make generate`. Every kind is namespaced, and\n" +
		"`kubectl get hms` lists them all. `kubectl explain` gives the same text.\n\n")
	var kinds []apiextensions.CustomResourceDefinitionSpec
	for _, path := range os.Args[1:] {
		var crd apiextensions.CustomResourceDefinition
		content, err := os.ReadFile(path)
		if err = cmp.Or(err, yaml.Unmarshal(content, &crd)); err != nil {
			log.Fatal("apidocs: ", err)
		}
		kinds = append(kinds, crd.Spec)
		fmt.Printf("- [%s](#%s)\n", crd.Spec.Names.Kind, crd.Spec.Names.Singular)
	}
	for _, kind := range kinds {
		printKind(kind)
	}
}

func printKind(kind apiextensions.CustomResourceDefinitionSpec) {
	version := kind.Versions[0]
	root := *version.Schema.OpenAPIV3Schema
	fmt.Printf("\n## %s\n\n%s\n\n`apiVersion: %s/%s`", kind.Names.Kind, root.Description, kind.Group, version.Name)
	for _, name := range kind.Names.ShortNames {
		fmt.Printf(", short name `%s`", name)
	}
	fmt.Println()
	for _, part := range []string{"spec", "status"} {
		fmt.Printf("\n### %s %s\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n", kind.Names.Kind, part)
		walk("", root.Properties[part], func(path string, field schema, required bool) {
			fmt.Printf("| `%s` | %s | %s |\n", path, cell(strings.Join(limits(field, required), ", ")), cell(field.Description))
		})
	}
	fmt.Printf("\n### What the API server refuses in %s\n\n| In | Message |\n| --- | --- |\n", kind.Names.Kind)
	printRules := func(path string, field schema, _ bool) {
		for _, rule := range slices.Concat(field.XValidations, element(field).XValidations) {
			fmt.Printf("| `%s` | %s |\n", path, cell(cmp.Or(rule.Message, rule.Rule)))
		}
	}
	printRules(kind.Names.Kind, root, false)
	walk("", root, printRules)
}

// walk visits every field below an object, down to the types that Kubernetes documents itself.
func walk(prefix string, object schema, visit func(path string, field schema, required bool)) {
	if builtIn(object) != "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		visit(prefix+name, field, slices.Contains(object.Required, name))
		if field.Items != nil {
			walk(prefix+name+"[].", element(field), visit)
		} else {
			walk(prefix+name+".", field, visit)
		}
	}
}

// element is what a list or a map holds. It is empty for any other type.
func element(field schema) schema {
	switch {
	case field.Items != nil:
		return *field.Items.Schema
	case field.AdditionalProperties != nil:
		return *field.AdditionalProperties.Schema
	default:
		return schema{}
	}
}

// builtIn knows Kubernetes's own types by a field that only they have, since a CRD keeps no type names.
func builtIn(object schema) string {
	for field, name := range map[string]string{
		"claims": "ResourceRequirements", "lastTransitionTime": "Condition", "ipBlock": "NetworkPolicyPeer", "matchExpressions": "LabelSelector",
		"scaleUp": "HorizontalPodAutoscalerBehavior",
	} {
		if _, found := object.Properties[field]; found {
			return name
		}
	}
	return ""
}

func typeName(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeName(element(field))
	case field.AdditionalProperties != nil:
		return "map of " + typeName(element(field))
	case field.XIntOrString:
		return "number or string"
	case field.Format == "date-time":
		return "time"
	case len(field.Enum) > 0:
		var values []string
		for _, value := range field.Enum {
			values = append(values, code(value.Raw))
		}
		return strings.Join(values, " or ")
	default:
		return cmp.Or(builtIn(field), field.Type)
	}
}

func limits(field schema, required bool) []string {
	list := []string{typeName(field)}
	if required {
		list = append(list, "required")
	}
	if field.Default != nil && field.Type != "object" {
		list = append(list, "default "+code(field.Default.Raw))
	}
	if field.Minimum != nil {
		list = append(list, fmt.Sprintf("at least %.0f", *field.Minimum))
	}
	if field.Maximum != nil {
		list = append(list, fmt.Sprintf("at most %.0f", *field.Maximum))
	}
	if field.MaxLength != nil {
		list = append(list, fmt.Sprintf("at most %d characters", *field.MaxLength))
	}
	if most := cmp.Or(field.MaxItems, field.MaxProperties); most != nil {
		list = append(list, fmt.Sprintf("at most %d entries", *most))
	}
	return list
}

func code(value json.RawMessage) string { return "`" + strings.Trim(string(value), `"`) + "`" }

var markup = strings.NewReplacer("\n", " ", "*", `\*`, "<", `\<`)

// cell keeps text from being read as Markdown, but for what is in backticks.
func cell(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(strings.Join(parts, "`"))
}
