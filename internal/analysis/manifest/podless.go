package manifest

import (
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podlessGroups has the API groups in which no kind makes pods, but for those that podMakingOf names. A group must
// match in full: that of an operator may well end in .k8s.io.
var podlessGroups = strings.Fields(`
	apps policy admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io autoscaling.k8s.io
	certificates.k8s.io coordination.k8s.io discovery.k8s.io events.k8s.io flowcontrol.apiserver.k8s.io
	gateway.networking.k8s.io networking.k8s.io node.k8s.io policy.networking.k8s.io rbac.authorization.k8s.io
	resource.k8s.io scheduling.k8s.io storage.k8s.io snapshot.storage.k8s.io groupsnapshot.storage.k8s.io
	externaldns.k8s.io kueue.x-k8s.io scheduling.x-k8s.io secrets-store.csi.x-k8s.io multicluster.x-k8s.io
	cert-manager.io trust.cert-manager.io external-secrets.io generators.external-secrets.io secrets.hashicorp.com
	kyverno.io policies.kyverno.io templates.gatekeeper.sh constraints.gatekeeper.sh config.gatekeeper.sh
	mutations.gatekeeper.sh cilium.io projectcalico.org crd.projectcalico.org k8s.cni.cncf.io metallb.io
	networking.istio.io security.istio.io telemetry.istio.io extensions.istio.io linkerd.io policy.linkerd.io
	traefik.io traefik.containo.us configuration.konghq.com projectcontour.io k8s.nginx.org
	karpenter.sh karpenter.k8s.aws karpenter.azure.com elbv2.k8s.aws vpcresources.k8s.aws
	networking.gke.io monitoring.googleapis.com azmonitoring.coreos.com
	route.openshift.io image.openshift.io security.openshift.io authorization.openshift.io console.openshift.io
	caching.internal.knative.dev networking.internal.knative.dev`)

// cloudGroupEndings match the groups whose kinds are a cloud's resources, where "replicas" and "Cluster" mean no pods.
var cloudGroupEndings = []string{
	".services.k8s.aws", ".cnrm.cloud.google.com", ".aws.upbound.io", ".gcp.upbound.io", ".azure.upbound.io",
}

// podlessKinds has such kinds of the groups that have others too.
var podlessKinds = map[string]string{
	"argoproj.io": "AppProject AnalysisTemplate ClusterAnalysisTemplate WorkflowTemplate " +
		"ClusterWorkflowTemplate",
	"bitnami.com":                  "SealedSecret",
	"cloud.google.com":             "BackendConfig ComputeClass",
	"grafana.integreatly.org":      "GrafanaDashboard GrafanaDatasource GrafanaFolder GrafanaAlertRuleGroup",
	"kafka.strimzi.io":             "KafkaTopic KafkaUser KafkaConnector",
	"keda.sh":                      "TriggerAuthentication ClusterTriggerAuthentication",
	"monitoring.coreos.com":        "ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig",
	"opentelemetry.io":             "Instrumentation",
	"operator.victoriametrics.com": "VMServiceScrape VMPodScrape VMNodeScrape VMStaticScrape VMProbe VMRule",
	"postgresql.cnpg.io":           "Backup ScheduledBackup Database ImageCatalog ClusterImageCatalog",
	"source.toolkit.fluxcd.io":     "GitRepository HelmRepository OCIRepository Bucket",
	"tekton.dev":                   "Task Pipeline",
}

func isKnownPodless(kind kube.Kind) bool {
	group := kube.Group(kind.APIVersion)
	return slices.Contains(podlessGroups, group) || hasAnySuffix(group, cloudGroupEndings) ||
		slices.Contains(strings.Fields(podlessKinds[group]), kind.Name)
}

// settingEndings match the names of kinds that read as settings, in any group.
var settingEndings = strings.Fields(`Monitor Rule Rules Probe Secret Route Dashboard Policy Config Configuration Class
	Binding Role User Group Permission Grant Topic Queue Exchange Certificate Issuer Record Profile Filter Middleware
	Mapping Provider Store Repository Alert Identity Authentication Definition`)
