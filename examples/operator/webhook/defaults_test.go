package webhook

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/operator/api"
	"example.com/operator/controller"
	"example.com/operator/internal/suite"
)

func TestMain(tests *testing.M) {
	suite.Run(tests, []string{"../config/webhook.yaml"}, Register, controller.Register)
}

func TestAQueueWithNoSizeGetsTheDefaultAndBecomesReady(t *testing.T) {
	queue := &api.Queue{ObjectMeta: suite.Named("plain")}
	// A new webhook takes a moment to be called, and to answer.
	suite.Eventually(t, "the webhook", func() bool {
		trial := queue.DeepCopy()
		return suite.Client.Create(t.Context(), trial, client.DryRunAll) == nil && trial.Spec.Size != 0
	})
	if err := suite.Client.Create(t.Context(), queue); err != nil || queue.Spec.Size != DefaultSize {
		t.Fatalf("size %d, error %v", queue.Spec.Size, err)
	}
	suite.Await(t, "its endpoint", queue, func() bool { return queue.Status.Endpoint != "" })
}
