package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
	"github.com/google/go-cmp/cmp"
)

func runReserve(t *testing.T, args string) (stdout, stderr string, err error) {
	t.Helper()
	cli := kingpin.New(programName, "")
	reserve := newReserveCommand(cli)
	if _, err := cli.Parse(strings.Fields("reserve " + args)); err != nil {
		return "", "", err
	}
	var out, errOut strings.Builder
	err = reserve.run(t.Context(), environment{stdout: &out, stderr: &errOut})
	return out.String(), errOut.String(), err
}

func TestReserveJSON(t *testing.T) {
	const ki, mi = 1 << 10, 1 << 20
	type amounts struct{ CPUMillis, MemoryBytes int64 }
	type entry struct {
		KubeAndSystem, Eviction, Allocatable amounts
		Estimate                             bool
	}
	// Estimates are from Alibaba's table; the exact figures are real nodes'.
	for args, want := range map[string][]entry{
		"--provider ack --kubernetes-version 1.27,1.28 --cpu 4 --memory 8Gi --max-pods 48": {
			{amounts{100, 1843 * mi}, amounts{0, 300 * mi}, amounts{3900, 6049 * mi}, true},
			{amounts{80, 783 * mi}, amounts{0, 300 * mi}, amounts{3920, 7109 * mi}, true},
		},
		"--provider ack --kubernetes-version 1.26 --cpu 4 --cpu 8 --memory 8Gi --memory 32Gi " +
			"--reported-memory 7925980Ki,32611012Ki": {
			{amounts{100, 1752 * mi}, amounts{0, 300 * mi}, amounts{3900, 5824732 * ki}, false},
			{amounts{200, 3588 * mi}, amounts{0, 300 * mi}, amounts{7800, 28629700 * ki}, false},
		},
		"--provider EKS --kubernetes-version v1.29.0-eks-5e0fdde --cpu 16 --memory 64Gi " +
			"--reported-memory 64333324Ki --eni-pods 234": {
			{amounts{110, 2829 * mi}, amounts{0, 100 * mi}, amounts{15890, 61334028 * ki}, false},
		},
		"--provider gke --kubernetes-version 1.29 --cpu 2 --memory 2Gi " +
			"--reported-memory 2024160Ki --instance-type e2-small": {
			{amounts{1060, 512 * mi}, amounts{0, 100 * mi}, amounts{940, 1397472 * ki}, false},
		},
	} {
		stdout, _, err := runReserve(t, args+" -o json")
		var got []entry
		if err != nil || json.Unmarshal([]byte(stdout), &got) != nil {
			t.Fatalf("%s: %v\n%s", args, err, stdout)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", args, diff)
		}
		for _, name := range []string{"kubeAndSystem", "eviction", "allocatable", "cpuMillis", "memoryBytes"} {
			if !strings.Contains(stdout, `"`+name+`"`) {
				t.Errorf("no field is spelt %s", name)
			}
		}
	}
}

func TestReserveTable(t *testing.T) {
	for args, wants := range map[string][]string{
		"--provider gke,aks --kubernetes-version 1.33 --cpu 2 --memory 8Gi --max-pods 30": {
			"gke 1.33 2 8Gi 30 70m 1930m 3.5% 1819Mi 100Mi ~6273Mi ~23.4%",
			"aks 1.33 2 8Gi 30 100m 1900m 5.0% 650Mi 100Mi ~7442Mi ~9.2%",
			"~ is an estimate",
		},
		"--provider kubeadm --kubernetes-version 1.33 --cpu 2 --memory 1000Mi --reported-memory 900Mi": {
			"100Mi 800Mi 20.0%",
		},
		"--provider eks --kubernetes-version 1.33 --cpu 2 --memory 512Mi": {
			"~0Mi ~100.0%", "too small", "ENI pod limit",
		},
		"--provider aks --kubernetes-version 1.33 --cpu 2 --memory 8Gi --eni-pods 29": {
			"warning: --eni-pods has no effect",
		},
		"--provider aks --kubernetes-version 1.33 --cpu 2 --memory 8G": {
			"7.45Gi", "did you mean 8Gi?",
		},
	} {
		stdout, stderr, err := runReserve(t, args)
		got := strings.Join(strings.Fields(stdout+stderr), " ")
		for _, want := range wants {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("%s: want %q, got %v:\n%s", args, want, err, stdout)
			}
		}
	}
}

func TestReserveRefusesBadInput(t *testing.T) {
	const gke, size = "--provider gke --kubernetes-version 1.33 ", " --cpu 2 --memory 8Gi"
	for args, want := range map[string]string{
		"--provider gce --kubernetes-version 1.33" + size: `unknown provider "gce": ` +
			`the known ones are ack, aks, eks, gke, k3s, kubeadm, openshift`,
		"--provider ack --kubernetes-version 1.18" + size: "no ack policy covers Kubernetes 1.18: " +
			"the earliest is for 1.20",
		"--provider openshift --kubernetes-version 4.16" + size: `"4.16" is not a Kubernetes version`,
		gke + "--cpu 0 --memory 8Gi":                            "--cpu: must be above 0",
		gke + "--cpu=-2 --memory 8Gi":                           `--cpu: "-2" is negative`,
		gke + "--cpu 8Gi --memory 2":                            "not a number of cores",
		gke + "--cpu 2 --memory 8":                              `--memory: "8" is only 8 bytes: is its unit missing?`,
		gke + "--cpu 2 --memory 8192m":                          "is its unit missing?",
		gke + "--cpu 2 --memory 8GB":                            "not a quantity",
		gke + "--cpu 2 --memory 1e30":                           "too large",
		gke + "--cpu 2,4 --memory 8Gi,16Gi,32Gi":                "--cpu has 2 values and --memory has 3",
		gke + "--max-pods 0" + size:                             `--max-pods: "0" is not a count above 0`,
		gke + "--reported-memory 9Gi" + size:                    "above the nominal size",
		gke + "--reported-memory 1Gi" + size:                    "under half of the nominal 8Gi",
	} {
		if stdout, _, err := runReserve(t, args); err == nil || !strings.Contains(err.Error(), want) || stdout != "" {
			t.Errorf("%s: got %v and %q, want an error with %q", args, err, stdout, want)
		}
	}
}
