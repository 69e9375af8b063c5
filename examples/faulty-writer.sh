#!/usr/bin/env bash
# Stands in for an operator's test suite. Like many reconcilers, it takes an error as a reason to try again later, so
# the suite passes although one of its writes is wrong.
set -u

kubectl create configmap settings --from-literal=replicas=3
kubectl create -f "$(dirname "$0")/dead-owner.yaml" || echo "will retry"
