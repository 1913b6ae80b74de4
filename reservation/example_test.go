package reservation_test

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func ExampleExplain() {
	e := reservation.Explain(reservation.Node{
		KubeletVersion: "v1.29.0-eks-5e0fdde",
		Capacity:       reservation.Amounts{CPUMillis: 16000, MemoryBytes: 64333324 << 10},
		Allocatable:    reservation.Amounts{CPUMillis: 15890, MemoryBytes: 61334028 << 10},
		Pods:           110,
	}, reservation.Options{})

	fmt.Println(e.Policy, e.State)
	fmt.Printf("kube %dMi, eviction %dMi, unexplained %d\n",
		e.Memory.Kube>>20, e.Memory.Eviction>>20, e.Memory.Unexplained)
	fmt.Println(e.Inference)
	// Output:
	// eks matches
	// kube 2829Mi, eviction 100Mi, unexplained 0
	// reserved for an ENI limit of 234 pods, solved from the reservation
}

func ExamplePredict() {
	p, err := reservation.Predict(
		"ack",
		"1.28",
		reservation.Machine{CPUMillis: 4000, MemoryBytes: 8 << 30, MaxPods: 48},
	)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%dm and %dMi\n", p.KubeAndSystem().CPUMillis, p.KubeAndSystem().MemoryBytes>>20)
	// Output: 80m and 783Mi
}
