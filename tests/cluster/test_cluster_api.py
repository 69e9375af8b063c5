"""The Cluster API pack."""

import pytest
from expect import logged, passes, refused, warns

from testbed import objects
from testbed.objects import CONTROL_PLANE, DATABASE, MACHINE_POOL, SECRET, bootstrap_secret, new, owners_of, ref

pytestmark = [pytest.mark.packs, pytest.mark.usefixtures("guard")]

POLICY = "cluster-api-bootstrap-secret"


@pytest.fixture
def machine(api, ns):
    return api.create(objects.machine(ns, "node")).require()


@pytest.fixture
def config(api, ns, machine):
    return api.create(objects.kubeadm_config(ns, "node", [ref(machine)])).require()


def test_a_secret_with_both_controllers_is_stored_with_the_config_alone(plane, api, ns, machine, config):
    sent = ref(config, blockOwnerDeletion=True)
    secret = warns(api.create(bootstrap_secret(ns, "node", [ref(machine), sent])), POLICY)
    assert owners_of(secret) == [sent]
    assert plane.survives(secret)
    api.delete(machine).require()
    api.wait_until_gone(secret)


def test_a_secret_with_the_machine_alone_is_given_to_the_config_on_every_reconcile(plane, api, ns, machine, config):
    sent = bootstrap_secret(ns, "node", [ref(machine, blockOwnerDeletion=True)])
    for write in (api.create, api.put, lambda obj: api.apply(obj, "capi"), lambda obj: api.apply(obj, "capi")):
        assert owners_of(warns(write(sent), POLICY)) == [ref(config)]
    assert plane.survives(sent)


def test_a_machine_pool_is_treated_like_a_machine(api, ns, config):
    pool = api.create(new(MACHINE_POOL, ns, "pool")).require()
    assert owners_of(warns(api.create(bootstrap_secret(ns, "node", [ref(pool)])), POLICY)) == [ref(config)]


def test_without_the_config_the_secret_is_refused(api, ns, machine):
    message = refused(api.create(bootstrap_secret(ns, "node", [ref(machine)])), POLICY)
    assert 'KubeadmConfig "node" does not exist' in message
    both = [ref(machine), ref(objects.kubeadm_config(ns, "node"))]
    refused(api.create(bootstrap_secret(ns, "node", both)), POLICY, 422)


def test_a_generated_name_names_no_config(api, ns, machine, config):
    secret = bootstrap_secret(ns, "", [ref(machine)])
    secret["metadata"]["generateName"] = "node"
    refused(api.create(secret), POLICY)


def test_a_writer_who_may_only_create_secrets_is_repaired_too(plane, api, ns, machine, config):
    plane.grant("creator", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}])
    stored = warns(api.acting_as("creator").create(bootstrap_secret(ns, "node", [ref(machine)])), POLICY)
    assert owners_of(stored) == [ref(config)]


def test_other_secrets_of_the_same_shape_pass(api, ns, machine):
    other_provider = api.create(new(DATABASE, ns, "rke2")).require()
    passes(api.create(bootstrap_secret(ns, "unowned", [])))
    passes(api.create(bootstrap_secret(ns, "rke2", [ref(other_provider), ref(machine, controller=False)])))
    passes(api.create(new(SECRET, ns, "opaque", [ref(machine)], data={"value": "eA=="})))


def test_certificates_pass_to_the_control_plane(api, ns, guard, config):
    template = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "DockerMachineTemplate", "name": "t"}
    spec = {"version": "v1.34.0", "machineTemplate": {"spec": {"infrastructureRef": template}}}
    control_plane = api.create(new(CONTROL_PLANE, ns, "cp", spec=spec)).require()
    sent = new(SECRET, ns, "c-ca", [ref(config)], type="cluster.x-k8s.io/secret", data={"tls.crt": "eA=="})
    passes(api.patch(passes(api.create(sent)), objects.owned_by(ref(control_plane))))
    assert logged(guard, ns) == []
