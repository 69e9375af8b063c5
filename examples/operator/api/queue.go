// Package api holds the Queue resource.
package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

var QueueKind = schema.GroupVersionKind{Group: "operator.example.com", Version: "v1", Kind: "Queue"}

func init() {
	clientscheme.Scheme.AddKnownTypes(QueueKind.GroupVersion(), &Queue{}, &QueueList{})
	metav1.AddToGroupVersion(clientscheme.Scheme, QueueKind.GroupVersion())
}

type Queue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              QueueSpec   `json:"spec,omitzero"`
	Status            QueueStatus `json:"status,omitzero"`
}

type QueueSpec struct {
	Size int `json:"size,omitzero"`
}

type QueueStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitzero"`
	Phase              string             `json:"phase,omitzero"`
	Endpoint           string             `json:"endpoint,omitzero"`
	LastChecked        metav1.MicroTime   `json:"lastChecked,omitzero"`
	Conditions         []metav1.Condition `json:"conditions,omitzero"`
}

type QueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Queue `json:"items"`
}

func (q *Queue) DeepCopy() *Queue {
	copied := *q
	q.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	copied.Status.Conditions = slices.Clone(q.Status.Conditions)
	return &copied
}

func (q *Queue) DeepCopyObject() runtime.Object { return q.DeepCopy() }

func (l *QueueList) DeepCopyObject() runtime.Object {
	copied := &QueueList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, item := range l.Items {
		copied.Items = append(copied.Items, *item.DeepCopy())
	}
	return copied
}
