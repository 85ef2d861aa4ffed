package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/test/fixture"
)

func selects(selector *metav1.LabelSelector, pod corev1.PodTemplateSpec) bool {
	return fixture.Must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set(pod.Labels))
}

func TestScaleAndSuspend(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.databaseSecret(credentials)
	s.apply("HiveMetastore", "lake", onMySQL)
	metastore, scale := s.metastoreSays("lake", "Starting"), &autoscalingv1.Scale{}
	fixture.Check(cluster.SubResource("scale").Get(ctx, metastore, scale))
	scale.Spec.Replicas, scale.ResourceVersion = 3, ""
	fixture.Check(cluster.SubResource("scale").Update(ctx, metastore, client.WithSubResourceBody(scale)))
	pod := await(s, "lake", func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == 3 }).Spec.Template
	if !fixture.Must(labels.Parse(scale.Status.Selector)).Matches(labels.Set(pod.Labels)) || scale.Status.Selector == "" ||
		!selects(await[policyv1.PodDisruptionBudget](s, "lake", nil).Spec.Selector, pod) || !selects(pod.Spec.TopologySpreadConstraints[0].LabelSelector, pod) {
		t.Errorf("something does not select %v", pod.Labels)
	}

	s.apply("HiveMetastore", "lake", onMySQL+", suspend: true")
	deployment := await(s, "lake", func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == 0 })
	deployment.Status.ObservedGeneration = deployment.Generation
	fixture.Check(cluster.Status().Update(ctx, deployment))
	s.wantNoWrites(s.metastoreSays("lake", "Suspended"))
	s.apply("HiveMetastore", "lake", onMySQL)
	await(s, "lake", func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == 3 })
}

func TestJobsShareTheIdentityAndPassThePolicy(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.databaseSecret(credentials)
	const spec = onMySQL + `, networkPolicy: {from: [{podSelector: {matchLabels: {app: trino}}}]}, serviceAccount: {annotations: {role: %s}},
		podTemplate: {metadata: {annotations: {vault.hashicorp.com/agent-inject: "true"}}}`
	s.apply("HiveMetastore", "lake", fmt.Sprintf(spec, "first"))
	await(s, "lake", func(account *corev1.ServiceAccount) bool { return account.Annotations["role"] == "first" })
	server := await[appsv1.Deployment](s, "lake", nil)
	s.apply("IcebergTableRepair", "fix", "metastoreRef: {name: lake}, tables: [a.b]")
	job, policy := s.activeJob(1).Spec.Template, await[networkingv1.NetworkPolicy](s, "lake", nil).Spec
	if job.Spec.ServiceAccountName != "lake" || server.Spec.Template.Spec.ServiceAccountName != "lake" || job.Annotations["vault.hashicorp.com/agent-pre-populate-only"] != "true" {
		t.Errorf("job: %+v", job)
	}
	if clients := policy.Ingress[0]; !selects(&policy.PodSelector, server.Spec.Template) || selects(&policy.PodSelector, job) ||
		!selects(clients.From[1].PodSelector, job) || selects(clients.From[1].PodSelector, corev1.PodTemplateSpec{}) || len(clients.Ports) != 1 {
		t.Errorf("policy: %+v", policy)
	}

	s.apply("HiveMetastore", "lake", fmt.Sprintf(spec, "second"))
	const digest = "hms-operator.io/config-digest"
	await(s, "lake", func(d *appsv1.Deployment) bool {
		return d.Spec.Template.Annotations[digest] != server.Spec.Template.Annotations[digest]
	})
}

func TestLoadBalancersAddressIsPublished(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply("HiveMetastore", "lake", "service: {type: LoadBalancer}, gateway: {enabled: false}")
	service := await[corev1.Service](s, "lake", nil)
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "2001:db8::1"}}
	fixture.Check(cluster.Status().Update(ctx, service))
	metastore := await(s, "lake", func(m *hmsv1.HiveMetastore) bool { return m.Status.ExternalURI == "thrift://[2001:db8::1]:9083" })
	s.wantText(strings.Join(metastore.Status.Warnings, " "), "out of the path")
}

func TestTooFewConnectionsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.databaseSecret(credentials)
	s.apply("HiveMetastore", "lake", "database: {type: mysql, host: db, secretRef: {name: db}, maxConnections: 90}, autoscaling: {maxReplicas: 6}")
	s.wantText(readyOf(s.metastoreSays("lake", "InvalidSpec").Status.CommonStatus).Message, "need 104")
}

func TestDerbysClaimOnlyGrows(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	fixture.Check(cluster.Create(ctx, &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Provisioner: "a.b/c", AllowVolumeExpansion: new(true)}))
	volume := func(size, class string) {
		s.apply("HiveMetastore", "lake", "database: {volume: {size: "+size+", storageClassName: "+class+"}}")
	}
	warns := func(words string) {
		await(s, "lake", func(m *hmsv1.HiveMetastore) bool {
			return strings.Contains(strings.Join(m.Status.Warnings, " "), words)
		})
	}
	volume("2Gi", s.name)
	claim := await[corev1.PersistentVolumeClaim](s, "lake-derby", nil)
	volume("3Gi", s.name)
	warns("keeps its 2Gi")
	claim.Status.Phase = corev1.ClaimBound
	fixture.Check(cluster.Status().Update(ctx, claim))
	await(s, "lake-derby", func(c *corev1.PersistentVolumeClaim) bool {
		return c.Spec.Resources.Requests.Storage().String() == "3Gi"
	})
	volume("1Gi", "another")
	warns("keeps its 3Gi")
	warns("keeps the class")
}
