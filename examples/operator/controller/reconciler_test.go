package controller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/operator/api"
	"example.com/operator/internal/suite"
)

func TestMain(tests *testing.M) { suite.Run(tests, nil, Register) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readyQueue(t *testing.T, name string) *api.Queue {
	queue := &api.Queue{ObjectMeta: suite.Named(name), Spec: api.QueueSpec{Size: 1}}
	check(t, suite.Client.Create(t.Context(), queue))
	suite.Await(t, "its endpoint", queue, func() bool { return queue.Status.Endpoint != "" })
	return queue
}

func TestAQueueGetsItsChildren(t *testing.T) {
	queue := &api.Queue{ObjectMeta: suite.Named("orders")}
	check(t, suite.Client.Create(t.Context(), queue))
	for _, child := range []client.Object{&corev1.Secret{ObjectMeta: suite.Named("orders")}, &corev1.ConfigMap{ObjectMeta: suite.Named("orders")}} {
		suite.Await(t, "a child", child, func() bool { return metav1.IsControlledBy(child, queue) })
	}
}

func TestAResizedQueueStaysReady(t *testing.T) {
	queue := readyQueue(t, "billing")
	settings := &corev1.ConfigMap{ObjectMeta: suite.Named("billing")}
	time.Sleep(time.Second)
	check(t, suite.Client.Patch(t.Context(), queue, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"size":5}}`))))
	suite.Await(t, "the new size", settings, func() bool { return settings.Data["size"] == "5" })
	time.Sleep(time.Second)
	suite.Await(t, "its status", queue, func() bool { return queue.Status.Phase == "Ready" && queue.Status.ObservedGeneration == 2 })
}

// envtest runs no garbage collector, so the test takes its part.
func TestAQueueSaysThatItIsTerminating(t *testing.T) {
	queue := readyQueue(t, "stock")
	check(t, suite.Client.Delete(t.Context(), queue, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	suite.Await(t, "its phase", queue, func() bool { return queue.Status.Phase == "Terminating" })
	check(t, suite.Client.Delete(t.Context(), &corev1.Secret{ObjectMeta: suite.Named("stock")}))
	time.Sleep(time.Second)
	suite.Await(t, "its phase to stay", queue, func() bool { return queue.Status.Phase == "Terminating" })
}
