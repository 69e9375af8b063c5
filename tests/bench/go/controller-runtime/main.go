// A peer: a controller-runtime webhook that demands that a ConfigMap's controller be a Database.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type validator struct{}

func (validator) ValidateCreate(_ context.Context, object *corev1.ConfigMap) (admission.Warnings, error) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind == "Database" && strings.HasPrefix(owner.APIVersion, "example.com/") {
		return nil, nil
	}
	return nil, fmt.Errorf("only-databases: %s %q must not control this ConfigMap", owner.Kind, owner.Name)
}

func (v validator) ValidateUpdate(ctx context.Context, _, object *corev1.ConfigMap) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, object)
}

func (validator) ValidateDelete(context.Context, *corev1.ConfigMap) (admission.Warnings, error) {
	return nil, nil
}

// Arguments: the address, and a directory with tls.crt and tls.key.
func main() {
	runtimelog.SetLogger(logr.Discard())
	host, port, _ := net.SplitHostPort(os.Args[1])
	number, err := strconv.Atoi(port)
	if err != nil {
		log.Fatal(err)
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	server := webhook.NewServer(webhook.Options{Host: host, Port: number, CertDir: os.Args[2]})
	server.Register("/validate", admission.WithValidator[*corev1.ConfigMap](scheme, validator{}))
	log.Fatal(server.Start(context.Background()))
}
