# A role for the people and CI jobs that run the commands. It is bound to nobody. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
