// Package webhook gives a Queue its default size.
package webhook

import (
	"cmp"
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"example.com/operator/api"
)

const DefaultSize = 3

type defaulter struct{}

func (defaulter) Default(_ context.Context, queue *api.Queue) error {
	queue.Spec.Size = cmp.Or(queue.Spec.Size, DefaultSize)
	return nil
}

func Register(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &api.Queue{}).WithDefaulter(defaulter{}).Complete()
}
