// Package suite runs a package's tests on an envtest control plane of their own. It knows nothing of ownerguard.
package suite

import (
	"context"
	"log"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Client reads from the API server, and has no cache.
var Client client.Client

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Run is for TestMain. `webhooks` are the files of the webhook configurations to install.
func Run(tests *testing.M, webhooks []string, parts ...func(ctrl.Manager) error) {
	ctrl.SetLogger(logr.Discard())
	environment := &envtest.Environment{
		CRDDirectoryPaths:        []string{"../config/crd.yaml"},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		WebhookInstallOptions:    envtest.WebhookInstallOptions{Paths: webhooks},
		ControlPlaneStartTimeout: time.Minute,
	}
	config, err := environment.Start()
	must(err)
	defer func() { must(environment.Stop()) }()
	Client, err = client.New(config, client.Options{})
	must(err)

	serving := environment.WebhookInstallOptions
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
		}),
	})
	must(err)
	for _, register := range parts {
		must(register(manager))
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	tests.Run()
	stop()
	must(<-ended)
}

func Named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

// Eventually fails the test unless the condition comes to hold within a minute.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	condition := func(context.Context) (bool, error) { return holds(), nil }
	if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, condition) != nil {
		t.Fatalf("waited in vain for %s", what)
	}
}

// Await reads the object until the condition holds.
func Await(t *testing.T, what string, object client.Object, holds func() bool) {
	t.Helper()
	Eventually(t, what, func() bool {
		return Client.Get(t.Context(), client.ObjectKeyFromObject(object), object) == nil && holds()
	})
}
