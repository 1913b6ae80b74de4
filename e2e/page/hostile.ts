// A dump whose every name tries to be markup. No API server would take them, but a file can hold anything.

/** Each would add an element, end an attribute or change an address if it were not escaped. */
export const names = {
  cluster: '</title><img src=cluster>',
  node: `"><img src=node onerror='document.title="run"'>&sort=x#y/../%41`,
  longNode: 'w'.repeat(253),
  pool: '</table><script>document.title="run"</script>',
  zone: `' autofocus onfocus='document.title="run"`,
  namespace: '<iframe src=namespace>',
  workload: '{{.}}<style>*{display:none}</style>',
  pod: '<a href=javascript:alert(1)>pod',
  team: '<meta http-equiv=refresh content=0;url=team>',
  device: 'example.com/gpu"><img src=device>',
  /** Would show the rest of the line backwards. */
  reversed: 'node-\u202Egnp.exe',
};

export function hostileDump(): string {
  const timestamp = '2026-01-02T03:04:05Z';
  const size = { cpu: '4', memory: '8Gi', pods: '110', [names.device]: '2' };
  const labels = {
    agentpool: names.pool,
    'topology.kubernetes.io/zone': names.zone,
    'node.kubernetes.io/instance-type': names.cluster,
  };
  const conditions = [
    { type: 'Ready', status: 'True' },
    { type: 'MemoryPressure', status: 'True' },
  ];
  const metrics = { apiVersion: 'metrics.k8s.io/v1beta1', timestamp };
  const pod = { namespace: names.namespace, name: names.pod };
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: names.workload, uid: '1', controller: true };
  const requests = { cpu: '1', memory: '6Gi', [names.device]: '1' };
  const items = [
    ...[names.node, names.longNode, names.reversed].flatMap((name) => [
      {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name, labels },
        status: { capacity: size, allocatable: { ...size, memory: '7Gi' }, conditions },
      },
      { ...metrics, kind: 'NodeMetrics', metadata: { name }, usage: { cpu: '1', memory: '7500Mi' } },
    ]),
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...pod, labels: { team: names.team }, ownerReferences: [owner] },
      spec: { nodeName: names.node, containers: [{ name: 'main', resources: { requests } }] },
      status: { phase: 'Running' },
    },
    { ...metrics, kind: 'PodMetrics', metadata: pod, containers: [{ name: 'main', usage: { cpu: '1m', memory: '1Gi' } }] },
  ];
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}
