package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func storageObject(apiVersion, kind, name, meta, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n", apiVersion, kind, name, meta, fields)
}

// storageCluster has the nodes a and b in zone x, and c in zone z. Each holds four of the tests' pods.
func storageCluster(listed bool) (cluster string) {
	for _, n := range [][2]string{{"a", "x"}, {"b", "x"}, {"c", "z"}} {
		labels := fmt.Sprintf("labels: {kubernetes.io/hostname: %s, topology.kubernetes.io/zone: %s}", n[0], n[1])
		cluster += storageObject("v1", "Node", n[0], labels, "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 20}}")
	}
	if cluster += noPolicies; !listed {
		return cluster
	}
	for _, kind := range []string{"PersistentVolumeClaim", "PersistentVolume"} {
		cluster += "---\n{apiVersion: v1, kind: " + kind + "List, items: []}\n"
	}
	for _, kind := range []string{"StorageClass", "CSIDriver", "CSINode", "VolumeAttachment"} {
		cluster += "---\n{apiVersion: storage.k8s.io/v1, kind: " + kind + "List, items: []}\n"
	}
	return cluster
}

func TestFitWithVolumes(t *testing.T) {
	const (
		zone, host = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
		size       = "resources: {requests: {storage: 1Gi}}"
		once       = "accessModes: [ReadWriteOnce], "
		waits      = "volumeBindingMode: WaitForFirstConsumer, "
		containers = "containers: [{name: c, resources: {requests: {cpu: 1}}}]"
		mountsData = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	)
	storage := func(kind, name, meta, fields string) string {
		return storageObject("storage.k8s.io/v1", kind, name, meta, fields)
	}
	at := func(key, value string) string {
		return fmt.Sprintf("nodeAffinity: {required: {nodeSelectorTerms: "+
			"[{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}, ", key, value)
	}
	volume := func(name, meta, spec string) string {
		return storageObject("v1", "PersistentVolume", name, meta,
			"spec: {"+spec+once+"capacity: {storage: 1Gi}}, status: {phase: Available}")
	}
	claim := func(name, meta, spec string) string {
		return storageObject("v1", "PersistentVolumeClaim", name, meta, "spec: {"+spec+size+"}")
	}
	bound := func(name, modes, volumeMeta, volumeSpec string) string {
		return claim(name, `annotations: {pv.kubernetes.io/bind-completed: "yes"}`, modes+"volumeName: pv-"+name+", ") +
			volume("pv-"+name, volumeMeta, volumeSpec+"claimRef: {namespace: default, name: "+name+"}, ")
	}
	csi := func(handle string) string {
		return "csi: {driver: disk.io, volumeHandle: SECRET-" + handle + ", nodeStageSecretRef: {name: SECRET}}, "
	}
	local := func(name, affinity string) string { return volume("v"+name, "", "storageClassName: s, "+affinity) }
	user := func(node, claim string) string {
		return storageObject("v1", "Pod", "user", "", "spec: {nodeName: "+node+", containers: [{name: c}], "+
			"volumes: [{name: v, persistentVolumeClaim: {claimName: "+claim+"}}]}")
	}
	controller := func(kind string, replicas int, spec, podSpec string) string {
		return storageObject("apps/v1", kind, "db", "",
			fmt.Sprintf("spec: {replicas: %d, %s template: {spec: {%s, %s}}}", replicas, spec, containers, podSpec))
	}
	sharing := func(replicas int) string { return controller("Deployment", replicas, "", mountsData) }
	set := func(replicas int, spec string) string {
		return controller("StatefulSet", replicas,
			spec+"volumeClaimTemplates: [{metadata: {name: data}, spec: {"+once+size+"}}],", "")
	}
	class := func(fields string) string {
		return storage("StorageClass", "s", `annotations: {storageclass.kubernetes.io/is-default-class: "true"}`,
			fields+"parameters: {secretName: SECRET}")
	}
	dynamic, static := class(waits+"provisioner: disk.io, "), class(waits+"provisioner: kubernetes.io/no-provisioner, ")
	limit := func(node string, count int) string {
		return storage("CSINode", node, "", fmt.Sprintf("spec: {drivers: [{name: disk.io, allocatable: {count: %d}}]}", count))
	}
	ephemeral := controller("Deployment", 1, "",
		"volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {"+once+size+"}}}}]")
	const onePod = "accessModes: [ReadWriteOncePod], "

	for _, c := range []struct{ name, cluster, manifest, want, says string }{
		{"a bound volume's zone", bound("data", once, "", at(zone, "z")), sharing(1), "enough 4-4", "cannot reach"},
		{"zone labels", bound("data", once, "labels: {failure-domain.beta.kubernetes.io/zone: x__w}", ""), sharing(1),
			"enough 8-8", "cannot reach"},
		{"a disk on two nodes", bound("data", once, "", csi("1")), sharing(2), "cannot_tell 1-4", "never start"},
		{"a block device", bound("data", once, "", "iscsi: {iqn: SECRET}, "), sharing(5), "too_few 1-4", ""},
		{"a driver that attaches nothing", bound("data", once, "", csi("1")) +
			storage("CSIDriver", "disk.io", "", "spec: {attachRequired: false}"), sharing(2), "enough 12-12", ""},
		{"two users of a new disk", dynamic + limit("a", 9), sharing(2) + claim("data", "", once), "cannot_tell 1-4", "never start"},
		{"applied again", bound("data", once, "", at(zone, "z")), sharing(1) + claim("data", "", once), "enough 4-4", ""},
		{"no claim", "", sharing(1), "too_few 0-0", "claim data does not exist"},
		{"a terminating claim", dynamic + claim("data", `deletionTimestamp: "2020-01-01T00:00:00Z"`, "storageClassName: s, "),
			sharing(1), "too_few 0-0", "being deleted"},
		{"unbound and immediate", claim("data", "", once), sharing(1), "too_few 0-0", "is not bound"},
		{"new and immediate", class("provisioner: disk.io, "), set(1, ""), "cannot_tell 0-12", "does not wait"},
		{"no default class", "", set(1, ""), "too_few 0-0", "it has no StorageClass"},
		{"a volume in the manifest", "", sharing(1) + claim("data", "", once) + volume("v", "", at(host, "b")),
			"enough 4-4", ""},
		{"a class in the manifest", "", set(1, "") + dynamic, "enough 12-12", ""},
		{"allowed topologies", class(waits + "provisioner: disk.io, allowedTopologies: " +
			"[{matchLabelExpressions: [{key: " + zone + ", values: [x]}]}], "), set(9, ""), "too_few 8-8", "allowedTopologies"},
		{"a selected node", dynamic + claim("data", "annotations: {volume.kubernetes.io/selected-node: b}",
			"storageClassName: s, "), sharing(1), "enough 4-4", "provisioned for b"},
		{"one user of a new volume", dynamic, sharing(1) + claim("data", "", once), "enough 1-12", "no volume yet"},
		{"two users of a new volume", dynamic, sharing(2) + claim("data", "", once), "cannot_tell 1-12", "no volume yet"},
		{"local volumes", static + local("1", at(host, "a")) + local("2", at(host, "a")) + local("3", at(host, "c")),
			set(4, ""), "too_few 3-3", "no free volume"},
		{"zonal volumes", static + local("1", at(zone, "x")) + local("2", at(zone, "x")) + local("3", at(zone, "x")),
			set(3, ""), "enough 3-3", ""},
		{"replicas follow the first", static + local("1", at(zone, "x")) + local("2", at(zone, "z")),
			sharing(5) + claim("data", "", once), "cannot_tell 4-8", ""},
		{"two workloads, one volume", static + local("1", ""), set(1, "") + ephemeral, "too_few 1-1", ""},
		{"attach limits", dynamic + limit("a", 1) + limit("b", 0), ephemeral, "enough 5-5", "0 of its 0 volumes"},
		{"another pod's disk", dynamic + limit("a", 2) + bound("other", once, "", csi("1")) + user("a", "other"),
			set(1, ""), "enough 9-9", ""},
		{"a shared disk counts once", limit("a", 1) + limit("b", 1) + limit("c", 0) + bound("data", once, "", csi("1")) +
			user("a", "data") + storage("CSIDriver", "disk.io", "", "spec: {attachRequired: false}"), sharing(1), "enough 8-8", "volume_limit"},
		{"an attachment with no pod", dynamic + limit("a", 1) + bound("other", once, "", csi("1")) +
			storage("VolumeAttachment", "va", "", "spec: {attacher: disk.io, nodeName: a, source: {persistentVolumeName: pv-other}}"),
			set(1, ""), "enough 8-8", "1 of its 1 volumes"},
		{"one pod only", bound("data", onePod, "", ""), sharing(2), "too_few 1-1", ""},
		{"one pod has it", bound("data", onePod, "", "") + user("a", "data"), sharing(1), "too_few 0-0", "user has it"},
		{"an ordinal's claim", dynamic + bound("data-db-1", once, "", at(zone, "w")), set(3, ""), "too_few 2-2", "data-db-1"},
		{"ordinals start later", dynamic + bound("data-db-1", once, "", at(zone, "w")), set(3, "ordinals: {start: 2}, "),
			"enough 12-12", ""},
		{"tracked capacity", dynamic + storage("CSIDriver", "disk.io", "", "spec: {storageCapacity: true}"), set(1, ""),
			"cannot_tell 0-12", "disk.io has left"},
		{"a quota on claims", dynamic + storageObject("v1", "ResourceQuota", "q", "",
			"status: {hard: {requests.storage: 2Gi}, used: {requests.storage: 0}}"), set(3, ""), "cannot_tell 0-12", "has 3Gi"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dump := storageCluster(true) + c.cluster
			snapshot := runProgram(t, dump, "snapshot --from-file -").ok(t)
			if strings.Contains(snapshot, "SECRET") {
				t.Errorf("the snapshot leaks: %s", snapshot)
			}
			for _, cluster := range []string{dump, snapshot} {
				checkVolumeAnswer(t, cluster, c.manifest, c.want, c.says)
			}
		})
	}
	t.Run("storage was not read", func(t *testing.T) {
		checkVolumeAnswer(t, storageCluster(false), set(1, ""), "cannot_tell 0-12", "persistentvolumeclaims, which were not read")
		checkVolumeAnswer(t, storageCluster(false), controller("Deployment", 1, "", ""), "enough 12-12", "")
	})
	t.Run("an older snapshot has no pod's claims", func(t *testing.T) {
		old := storageObject("capacity-exporter/v1", "Snapshot", "snapshot", "", "") + storageCluster(true)
		for _, kind := range []string{"ResourceQuota", "LimitRange"} {
			old += "---\n{apiVersion: v1, kind: " + kind + "List, items: []}\n"
		}
		checkVolumeAnswer(t, old+bound("data", onePod, "", ""), sharing(1), "cannot_tell 0-1", "another pod has claim")
	})
}

func checkVolumeAnswer(t *testing.T, cluster, manifest, want, says string) {
	t.Helper()
	out := runProgram(t, cluster, "fit -o json --from-file - -f "+tempFile(t, "manifest.yaml", manifest))
	var answer struct {
		Verdict           string
		Fits, FitsAtLeast int
	}
	if err := json.Unmarshal([]byte(out.stdout), &answer); err != nil {
		t.Fatal(err, out.stderr)
	}
	got := fmt.Sprintf("%s %d-%d", answer.Verdict, answer.FitsAtLeast, answer.Fits)
	if got != want || !strings.Contains(out.stdout, says) {
		t.Errorf("got %s, want %s and %q: %s", got, want, says, strings.Join(strings.Fields(out.stdout), " "))
	}
}
