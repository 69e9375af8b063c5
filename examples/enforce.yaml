# Settings for a cluster that wants exactly one controller on every owned object,
# and ClickHouse volumes that go with their installation.
#
#   ownerguard serve --config examples/enforce.yaml ...
#   ownerguard manifests --config examples/enforce.yaml ...
apiVersion: ownerguard.dev/v1
kind: Settings
modes:
  no-controller: deny
repairs:
  # Deleting an installation now deletes its volumes that are labelled Delete.
  clickhouse-volume-owner: on
