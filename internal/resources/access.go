package resources

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/store"
)

const (
	databaseCADir = "/etc/hms-operator/database-ca"
	s3CADir       = "/etc/hms-operator/s3-ca"
	caFileName    = "ca.crt"
)

// Access is how a pod reaches a metastore's database and store. Either may be nil.
type Access struct {
	Database *hmsv1.DatabaseConnection
	S3       *hmsv1.S3
}

// MetastoreAccess returns the access that a metastore and its Jobs share.
func MetastoreAccess(metastore *hmsv1.HiveMetastore) Access {
	access := Access{}
	if s3 := metastore.Spec.S3; s3 != nil {
		access.S3 = &s3.S3
	}
	if !metastore.Spec.Database.IsDerby() {
		access.Database = &metastore.Spec.Database.DatabaseConnection
	}
	return access
}

// Input is one key of a Secret or a ConfigMap that a pod cannot start without.
type Input struct {
	Kind, Name, Key string
	// Field is where the spec names it.
	Field string
	// variable is set for a key that reaches the pod through its environment.
	variable string
}

// Inputs lists the keys that the access depends on.
func (a Access) Inputs() []Input { return append(a.databaseInputs(), a.s3Inputs()...) }

func (a Access) databaseInputs() []Input {
	if a.Database == nil || a.Database.SecretRef == nil {
		return nil
	}
	secret := a.Database.SecretRef
	inputs := []Input{
		{"Secret", secret.Name, cmp.Or(secret.UsernameKey, "username"), "database.secretRef.usernameKey", database.UserVariable},
		{"Secret", secret.Name, cmp.Or(secret.PasswordKey, "password"), "database.secretRef.passwordKey", database.PasswordVariable},
	}
	if a.Database.TLS != nil {
		inputs = append(inputs, caInput(a.Database.TLS.CARef, "database.tls.caRef.key")...)
	}
	return inputs
}

func (a Access) s3Inputs() []Input {
	if a.S3 == nil {
		return nil
	}
	inputs := caInput(a.S3.CARef, "s3.caRef.key")
	if secret := a.S3.SecretRef; secret != nil {
		const keyID, secretKey = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"
		inputs = append(inputs,
			Input{"Secret", secret.Name, cmp.Or(secret.AccessKeyIDKey, keyID), "s3.secretRef.accessKeyIdKey", keyID},
			Input{"Secret", secret.Name, cmp.Or(secret.SecretAccessKeyKey, secretKey), "s3.secretRef.secretAccessKeyKey", secretKey})
	}
	return inputs
}

func caInput(reference *hmsv1.CAReference, field string) []Input {
	if reference == nil {
		return nil
	}
	return []Input{{Kind: cmp.Or(reference.Kind, "ConfigMap"), Name: reference.Name, Key: cmp.Or(reference.Key, caFileName), Field: field}}
}

func (a Access) databaseConfig() *database.Config {
	if a.Database == nil {
		return nil
	}
	engine := database.Engine(a.Database.Type)
	config := &database.Config{
		Engine: engine, Host: a.Database.Host, Port: engine.DefaultPort(), Name: cmp.Or(a.Database.Name, "metastore"), TLS: database.TLSPrefer,
	}
	if a.Database.Port != 0 {
		config.Port = strconv.Itoa(int(a.Database.Port))
	}
	if tls := a.Database.TLS; tls != nil {
		config.TLS = cmp.Or(database.TLSMode(tls.Mode), database.TLSVerifyFull)
		if tls.CARef != nil {
			config.CAFile = databaseCADir + "/" + caFileName
		}
	}
	return config
}

func (a Access) s3Options() (store.S3Options, error) {
	if a.S3 == nil {
		return store.S3Options{}, nil
	}
	endpoint, err := store.NormalizeEndpoint(a.S3.Endpoint)
	options := store.S3Options{Endpoint: endpoint, Region: strings.TrimSpace(a.S3.Region), PathStyle: a.S3.PathStyle}
	if a.S3.CARef != nil {
		options.CAFile = s3CADir + "/" + caFileName
	}
	return options, err
}

// grantDatabase gives a container the database's address and credentials.
func (a Access) grantDatabase(pod *corev1.PodSpec, container *corev1.Container) {
	if config := a.databaseConfig(); config != nil {
		container.Args = append(container.Args, flag("database-url", config.URL()))
	}
	grant(pod, container, a.databaseInputs(), "database-ca", databaseCADir)
}

// grantS3 gives a container the store's credentials.
func (a Access) grantS3(pod *corev1.PodSpec, container *corev1.Container) {
	if a.S3 != nil && a.S3.CARef != nil {
		container.Args = append(container.Args, flag("s3-ca-file", s3CADir+"/"+caFileName))
	}
	grant(pod, container, a.s3Inputs(), "s3-ca", s3CADir)
}

func grant(pod *corev1.PodSpec, container *corev1.Container, inputs []Input, caVolume, caDir string) {
	for _, input := range inputs {
		object := corev1.LocalObjectReference{Name: input.Name}
		items := []corev1.KeyToPath{{Key: input.Key, Path: caFileName}}
		switch {
		case input.variable != "":
			container.Env = append(container.Env, corev1.EnvVar{Name: input.variable, ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: object, Key: input.Key},
			}})
		case input.Kind == "Secret":
			mount(pod, container, caVolume, caDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: input.Name, Items: items}})
		default:
			mount(pod, container, caVolume, caDir, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: object, Items: items}})
		}
	}
}

// flag is one argument whatever its value.
func flag(name, value string) string { return "--" + name + "=" + literal(value) }

// literal stops the kubelet from expanding a $(NAME) in a user's text, which could name a password.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
