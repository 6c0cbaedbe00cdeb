# The CRDs and kontext-controller. Install with scripts/install.sh, which will not
# replace the CRDs of the Kontext operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/kontext.dev_agentruns.yaml
  - crds/kontext.dev_agents.yaml
  - controller.yaml
  - controller-rbac.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: kontext-eval
