package resources

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/database"
	"hms-operator.io/hms-operator/internal/hiveconf"
	"hms-operator.io/hms-operator/internal/store"
)

// Access is how a pod reaches a metastore, its database and its store. Any part may be missing.
type Access hmsv1.ExternalMetastore

// MetastoreAccess returns the access that a metastore and its Jobs share.
func MetastoreAccess(metastore *hmsv1.HiveMetastore) Access {
	spec := &metastore.Spec
	access := Access{URI: URI(metastore), HadoopConfigRef: spec.HadoopConfigRef}
	if spec.S3 != nil {
		access.S3 = &spec.S3.S3
	}
	if !spec.Database.IsDerby() {
		access.Database = &spec.Database.DatabaseConnection
	}
	if tls := spec.TLS; tls != nil {
		access.TLS = &hmsv1.ClientTLS{CARef: cmp.Or(tls.CARef, &hmsv1.CAReference{Kind: "Secret", LocalReference: tls.SecretRef})}
	}
	if kerberos := spec.Kerberos; kerberos != nil {
		access.Kerberos = &hmsv1.ClientKerberos{Kerberos: *kerberos, ServicePrincipal: kerberos.Principal}
	}
	return access
}

// WithoutStore is for a pod that reads no table's files.
func (a Access) WithoutStore() Access {
	if a.Database == nil || a.Database.IAM == nil { // else S3's keys may be the identity that signs the token
		a.S3 = nil
	}
	a.HadoopConfigRef = nil
	return a
}

// Inputs lists the keys that the access depends on.
func (a Access) Inputs() []Input {
	return slices.Concat(a.databaseInputs(), a.s3CAInput(), a.s3KeyInputs(), a.hadoopInput(), a.tlsInput(), a.kerberosInputs())
}

func (a Access) databaseInputs() (inputs []Input) {
	if a.Database == nil {
		return nil
	}
	if secret := a.Database.SecretRef; secret != nil {
		inputs = []Input{
			{Kind: "Secret", Name: secret.Name, Key: cmp.Or(secret.UsernameKey, "username"), Field: "database.secretRef.usernameKey", variable: database.UserVariable},
			{Kind: "Secret", Name: secret.Name, Key: cmp.Or(secret.PasswordKey, "password"), Field: "database.secretRef.passwordKey", variable: database.PasswordVariable},
		}
	}
	if a.Database.TLS != nil {
		inputs = append(inputs, caInput(a.Database.TLS.CARef, "database.tls.caRef.key", "database-ca")...)
	}
	return inputs
}

func (a Access) s3CAInput() []Input {
	if a.S3 == nil {
		return nil
	}
	return caInput(a.S3.CARef, "s3.caRef.key", "s3-ca")
}

func (a Access) s3KeyInputs() []Input {
	if a.S3 == nil || a.S3.SecretRef == nil {
		return nil
	}
	const keyID, secretKey = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"
	secret := a.S3.SecretRef
	return []Input{
		{Kind: "Secret", Name: secret.Name, Key: cmp.Or(secret.AccessKeyIDKey, keyID), Field: "s3.secretRef.accessKeyIdKey", variable: keyID},
		{Kind: "Secret", Name: secret.Name, Key: cmp.Or(secret.SecretAccessKeyKey, secretKey), Field: "s3.secretRef.secretAccessKeyKey", variable: secretKey},
	}
}

func (a Access) hadoopInput() []Input {
	if a.HadoopConfigRef == nil {
		return nil
	}
	return []Input{{Kind: "ConfigMap", Name: a.HadoopConfigRef.Name, Field: "hadoopConfigRef", file: strings.TrimPrefix(hiveconf.HadoopDir, inputsDir+"/")}}
}

func (a Access) tlsInput() []Input {
	if a.TLS == nil {
		return nil
	}
	return caInput(a.TLS.CARef, "tls.caRef", "metastore-ca")
}

const keytabFile, krb5File = "keytab/keytab", "krb5/krb5.conf"

func (a Access) kerberosInputs() []Input {
	if a.Kerberos == nil {
		return nil
	}
	keytab, config := a.Kerberos.KeytabRef, a.Kerberos.ConfigRef
	return []Input{
		{Kind: "Secret", Name: keytab.Name, Key: cmp.Or(keytab.Key, "keytab"), Field: "kerberos.keytabRef.key", file: keytabFile},
		{Kind: "ConfigMap", Name: config.Name, Key: cmp.Or(config.Key, "krb5.conf"), Field: "kerberos.configRef.key", file: krb5File},
	}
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
			config.CAFile = inputPath("database-ca/ca.crt")
		}
	}
	if files := a.Database.CredentialFiles; files != nil {
		config.UserFile, config.PasswordFile = string(files.Username), string(files.Password)
	}
	if iam := a.Database.IAM; iam != nil {
		config.User, config.IAMRegion = strings.TrimSpace(iam.Username), iam.Region
	}
	return config
}

func (a Access) s3Options() (store.S3Options, error) {
	if a.S3 == nil {
		return store.S3Options{}, nil
	}
	endpoint, err := store.NormalizeEndpoint(a.S3.Endpoint)
	return store.S3Options{Endpoint: endpoint, Region: strings.TrimSpace(a.S3.Region), PathStyle: a.S3.PathStyle}, err
}

// grantDatabase gives a container the database's address and credentials.
func (a Access) grantDatabase(pod *corev1.PodSpec, container *corev1.Container) {
	config := a.databaseConfig()
	if config == nil {
		return
	}
	addFlag(container, "database-url", config.URL())
	addFlag(container, "database-user-file", config.UserFile)
	addFlag(container, "database-password-file", config.PasswordFile)
	addFlag(container, "database-iam-region", config.IAMRegion)
	grant(pod, container, a.databaseInputs()...)
	if config.IAMRegion != "" {
		a.grantAWSKeys(pod, container) // every container must sign as Hive does
	}
}

func (a Access) grantAWSKeys(pod *corev1.PodSpec, container *corev1.Container) {
	grant(pod, container, a.s3KeyInputs()...)
	if a.S3 != nil && a.S3.CredentialsFile != "" {
		setVariable(container, corev1.EnvVar{Name: hiveconf.AWSCredentialsVariable, Value: literal(string(a.S3.CredentialsFile))})
	}
}

// grantStore gives a container the credentials of S3 and the configuration of HDFS.
func (a Access) grantStore(pod *corev1.PodSpec, container *corev1.Container) {
	a.grantAWSKeys(pod, container)
	for _, authorities := range a.s3CAInput() {
		addFlag(container, "s3-ca-file", inputPath(authorities.file))
		grant(pod, container, authorities)
	}
	for _, hadoop := range a.hadoopInput() {
		setVariable(container, corev1.EnvVar{Name: "HADOOP_CONF_DIR", Value: hiveconf.HadoopDir})
		grant(pod, container, hadoop)
	}
}

// grantKeytab gives a container the keytab and the Kerberos configuration.
func (a Access) grantKeytab(pod *corev1.PodSpec, container *corev1.Container) {
	if a.Kerberos != nil {
		setVariable(container, corev1.EnvVar{Name: "KRB5_CONFIG", Value: inputPath(krb5File)})
		grant(pod, container, a.kerberosInputs()...)
	}
}

// grantLogin lets one of our commands log in to the metastore.
func (a Access) grantLogin(pod *corev1.PodSpec, container *corev1.Container) {
	a.grantKeytab(pod, container)
	if a.Kerberos != nil {
		addFlag(container, "kerberos-service-principal", a.Kerberos.ServicePrincipal)
		addFlag(container, "kerberos-principal", a.Kerberos.Principal)
		addFlag(container, "kerberos-keytab", inputPath(keytabFile))
	}
}
