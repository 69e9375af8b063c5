apiVersion: ownerguard.dev/v1
kind: Settings
trash: {enabled: false}
