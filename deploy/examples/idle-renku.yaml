# A --config.file that reports Renku's idle sessions; see docs/idle-workloads.md.
#
# A pool's id is its number in Renku, hibernateAfter its idle_threshold, and deleteAfter its hibernation_threshold.
# "inactiveFor: 0" follows Renku's own controller, which counts from the last interaction itself.
version: 1
resourcePools:
  - name: public
    id: 1
    default: true
    classes: [{name: small, cpu: 500m, memory: 1Gi}]
  - name: research
    id: 2
    hibernateAfter: 4h
    deleteAfter: 3d
    classes: [{name: large, cpu: 4, memory: 16Gi}]
idle:
  selector: app.kubernetes.io/name=AmaltheaSession,renku.io/session-type!=non_interactive
  container: amalthea-session
  inactiveFor: 0
  hibernateAfter: 1d
  deleteAfter: 1d
  owner:
    apiVersion: amalthea.dev/v1alpha1
    kind: AmaltheaSession
    resource: amaltheasessions
    nameLabel: app.kubernetes.io/instance
    lastActivity: {field: spec.culling.lastInteraction}
    hibernatedSince: {field: status.hibernatedSince}
    resourcePool: {annotation: renku.io/resource_pool_id}
