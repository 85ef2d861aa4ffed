package controllers

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/internal/resources"
)

const coreSiteKey = "core-site.xml"

// source is a Secret or a ConfigMap.
type source struct {
	uid  string
	data map[string][]byte
}

// sources are what was read, by KIND/NAME.
type sources map[string]source

// digestInputs checks that each input is there, and returns a digest that changes when one does.
func (k *kube) digestInputs(ctx context.Context, namespace string, inputs []resources.Input) (string, error) {
	return k.readInputs(ctx, namespace, inputs, sources{})
}

// readInputs keys each value with its object's UID, so that whoever cannot read a Secret cannot test
// guesses against the digest.
func (k *kube) readInputs(ctx context.Context, namespace string, inputs []resources.Input, sources sources) (string, error) {
	digest := sha256.New()
	for _, input := range inputs {
		id := input.Kind + "/" + input.Name
		if _, read := sources[id]; !read {
			found, err := k.readSource(ctx, input.Kind, client.ObjectKey{Namespace: namespace, Name: input.Name})
			if apierrors.IsNotFound(err) {
				return "", newState(progressing, input.Kind+"NotFound", "there is no %s %q in namespace %s: create it, with the key %q",
					input.Kind, input.Name, namespace, cmp.Or(input.Key, coreSiteKey))
			} else if err != nil {
				return "", err
			}
			sources[id] = found
		}
		value, found := sources[id].data[input.Key]
		if input.Key == "" {
			value, found = []byte(resources.Digest(sources[id].data)), true
		}
		if !found {
			return "", newState(progressing, input.Kind+"KeyNotFound", "the %s %q has no key %q, only [%s]: add it, or name another in %s",
				input.Kind, input.Name, input.Key, strings.Join(slices.Sorted(maps.Keys(sources[id].data)), ", "), input.Field)
		}
		keyed := hmac.New(sha256.New, []byte(sources[id].uid))
		keyed.Write(value)
		digest.Write(keyed.Sum(nil))
	}
	return hex.EncodeToString(digest.Sum(nil)[:8]), nil
}

func (k *kube) readSource(ctx context.Context, kind string, key client.ObjectKey) (source, error) {
	if kind == "Secret" {
		var secret corev1.Secret
		err := k.live.Get(ctx, key, &secret)
		return source{string(secret.UID), secret.Data}, err
	}
	var configMap corev1.ConfigMap
	err := k.live.Get(ctx, key, &configMap)
	found := source{string(configMap.UID), map[string][]byte{}}
	maps.Copy(found.data, configMap.BinaryData)
	for name, text := range configMap.Data {
		found.data[name] = []byte(text)
	}
	return found, err
}
