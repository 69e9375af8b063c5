// Package controller gives each Queue a Secret, a ConfigMap and a status.
package controller

import (
	"context"
	"crypto/rand"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"example.com/operator/api"
)

type reconciler struct {
	client.Client               // Reads from the informer cache.
	live          client.Reader // Reads from the API server.
	faults
}

// Register adds the controller to the manager, with the fault that FAULT names, if any.
func Register(manager ctrl.Manager) error {
	r := &reconciler{Client: client.WithFieldOwner(manager.GetClient(), "queue-operator"), live: manager.GetAPIReader()}
	if err := r.chooseFault(); err != nil {
		return err
	}
	notCreations := builder.WithPredicates(predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }})
	return ctrl.NewControllerManagedBy(manager).
		For(&api.Queue{}).
		Owns(&corev1.Secret{}, notCreations).
		Owns(&corev1.ConfigMap{}, notCreations).
		WithOptions(controller.Options{MaxConcurrentReconciles: 100}).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	queue := &api.Queue{}
	if err := r.Get(ctx, request.NamespacedName, queue); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	steps := []func(context.Context, *api.Queue) error{r.makeSecret, r.report, r.applySettings, r.misbehave}
	if queue.DeletionTimestamp != nil {
		steps = []func(context.Context, *api.Queue) error{r.misbehave, r.reportTerminating}
	}
	for _, step := range steps {
		switch err := step(ctx, queue); {
		case apierrors.IsForbidden(err):
			ctrl.LoggerFrom(ctx).Info("forbidden, so giving up", "reason", err.Error())
			return ctrl.Result{}, nil
		case apierrors.IsConflict(err):
			ctrl.LoggerFrom(ctx).Info("conflict, so trying again", "reason", err.Error())
			return ctrl.Result{}, err
		case err != nil:
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, nil
}

func (r *reconciler) makeSecret(ctx context.Context, queue *api.Queue) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: queue.Namespace, Name: queue.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
		return controllerutil.SetControllerReference(queue, secret, r.Scheme())
	})
	return client.IgnoreAlreadyExists(err) // The cache has yet to see it.
}

func (r *reconciler) applySettings(ctx context.Context, queue *api.Queue) error {
	owner := applymeta.OwnerReference().WithAPIVersion(api.QueueKind.GroupVersion().String()).
		WithKind(api.QueueKind.Kind).WithName(queue.Name).WithUID(queue.UID).WithController(true)
	settings := applycore.ConfigMap(queue.Name, queue.Namespace).
		WithOwnerReferences(owner).
		WithData(map[string]string{"size": strconv.Itoa(queue.Spec.Size)})
	return r.Apply(ctx, settings, client.ForceOwnership)
}

// report makes at most one write. That wakes the controller for the next.
func (r *reconciler) report(ctx context.Context, queue *api.Queue) error {
	if queue.Status.ObservedGeneration != queue.Generation {
		return r.reportReady(ctx, queue)
	}
	if queue.Status.Endpoint != "" {
		return nil
	}
	status := &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"namespace": queue.Namespace, "name": queue.Name},
		"status":   map[string]any{"endpoint": queue.Name + "." + queue.Namespace + ".svc"},
	}}
	status.SetGroupVersionKind(api.QueueKind)
	return r.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(status), client.ForceOwnership)
}

func (r *reconciler) reportReady(ctx context.Context, queue *api.Queue) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current := &api.Queue{}
		err := r.live.Get(ctx, client.ObjectKeyFromObject(queue), current)
		if err != nil || current.Status.ObservedGeneration >= queue.Generation {
			return err
		}
		current.Status.Phase, current.Status.ObservedGeneration = "Ready", queue.Generation
		meta.SetStatusCondition(&current.Status.Conditions, metav1.Condition{
			Type: "Ready", Status: metav1.ConditionTrue, Reason: "Reconciled", ObservedGeneration: queue.Generation,
		})
		return r.perhapsDrop(r.Status().Update(ctx, current))
	})
}

func (r *reconciler) reportTerminating(ctx context.Context, queue *api.Queue) error {
	changed := queue.DeepCopy()
	changed.Status.Phase = "Terminating"
	return client.IgnoreNotFound(r.Status().Patch(ctx, changed, client.MergeFrom(queue)))
}
