# For the tests of protection, whose disks the trash would keep whether or not protection works.
apiVersion: ownerguard.dev/v1
kind: Settings
trash: {enabled: false}
