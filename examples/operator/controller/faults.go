package controller

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/operator/api"
)

// Mistakes that real operators have shipped. None of them keeps a Queue from getting its children.
var mistakes = map[string]func(*reconciler, context.Context, *api.Queue) error{
	"second-controller": (*reconciler).addSecondController,
	"foreign-owner":     (*reconciler).ownAcrossNamespaces,
	"old-status":        (*reconciler).writeOldStatus,
	"stale-patch":       (*reconciler).patchFromStaleCopy,
	"hot-loop":          (*reconciler).restamp,
	"dying-owner":       (*reconciler).makeSecret, // Even for a Queue that is being deleted.
	"dropped-conflict":  nil,                      // See perhapsDrop.
}

type faults struct {
	fault       string
	firstCopies sync.Map // Of each Queue, by UID: what a cache that has stopped would go on serving.
}

func (f *faults) chooseFault() error {
	f.fault = os.Getenv("FAULT")
	if _, known := mistakes[f.fault]; !known && f.fault != "" {
		return fmt.Errorf("FAULT is %q, and none of %v", f.fault, slices.Sorted(maps.Keys(mistakes)))
	}
	return nil
}

func (f *faults) perhapsDrop(err error) error {
	if f.fault == "dropped-conflict" && apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// staleCopy returns nil until the Queue's status has moved on to a later generation.
func (f *faults) staleCopy(queue *api.Queue) *api.Queue {
	if queue.Status.Endpoint == "" {
		return nil
	}
	first, _ := f.firstCopies.LoadOrStore(queue.UID, queue.DeepCopy())
	if stale := first.(*api.Queue); stale.Status.ObservedGeneration < queue.Status.ObservedGeneration {
		return stale.DeepCopy()
	}
	return nil
}

func (r *reconciler) misbehave(ctx context.Context, queue *api.Queue) error {
	if mistake := mistakes[r.fault]; mistake != nil {
		return mistake(r, ctx, queue)
	}
	return nil
}

func (r *reconciler) addSecondController(ctx context.Context, queue *api.Queue) error {
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(queue), secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: queue.Namespace,
		Name:      queue.Name + "-users",
		OwnerReferences: []metav1.OwnerReference{
			*metav1.NewControllerRef(queue, api.QueueKind),
			*metav1.NewControllerRef(secret, corev1.SchemeGroupVersion.WithKind("Secret")),
		},
	}})
}

// SetControllerReference refuses this, so the reference is made by hand.
func (r *reconciler) ownAcrossNamespaces(ctx context.Context, queue *api.Queue) error {
	return r.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace:       "kube-public",
		Name:            queue.Name,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(queue, api.QueueKind)},
	}})
}

// It gets past a conflict by taking the new resourceVersion, and nothing else.
func (r *reconciler) writeOldStatus(ctx context.Context, queue *api.Queue) error {
	stale := r.staleCopy(queue)
	if stale == nil {
		return nil
	}
	stale.ResourceVersion = queue.ResourceVersion
	return r.Status().Update(ctx, stale)
}

// A merge patch replaces the whole list of conditions, and this one carries no resourceVersion.
func (r *reconciler) patchFromStaleCopy(ctx context.Context, queue *api.Queue) error {
	stale := r.staleCopy(queue)
	if stale == nil {
		return nil
	}
	changed := stale.DeepCopy()
	meta.SetStatusCondition(&changed.Status.Conditions, metav1.Condition{Type: "Resized", Status: metav1.ConditionTrue, Reason: "Done"})
	return r.Status().Patch(ctx, changed, client.MergeFrom(stale))
}

func (r *reconciler) restamp(ctx context.Context, queue *api.Queue) error {
	changed := queue.DeepCopy()
	changed.Status.LastChecked = metav1.NowMicro()
	return r.Status().Patch(ctx, changed, client.MergeFrom(queue))
}
