# Here because a kustomization cannot read a file above itself. The prometheus-operator component includes it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - prometheusrule.yaml
