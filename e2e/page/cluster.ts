// A stand-in for an API server and its metrics-server, on loopback, whose nodes a test can change.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Cluster {
  kubeconfig: string;
  /** Puts a node under MemoryPressure. */
  press(node: string): void;
  /** While it is false, every request is refused and no watch stays open. */
  setReadable(readable: boolean): void;
  stop(): void;
}

const kinds: Record<string, string> = {
  nodes: 'Node',
  pods: 'Pod',
  resourcequotas: 'ResourceQuota',
  limitranges: 'LimitRange',
  priorityclasses: 'PriorityClass',
  namespaces: 'Namespace',
};

function nodeOf(name: string, pressed: boolean, resourceVersion: string) {
  const conditions = [
    { type: 'Ready', status: 'True' },
    { type: 'MemoryPressure', status: pressed ? 'True' : 'False' },
  ];
  // What kubeadm holds back, so that the eviction threshold is known.
  const capacity = { cpu: '4', memory: '8192Mi', 'ephemeral-storage': '50758604Ki', pods: '110' };
  const allocatable = { ...capacity, memory: '8092Mi', 'ephemeral-storage': '46779129369' };
  const status = { capacity, allocatable, conditions, nodeInfo: { kubeletVersion: 'v1.34.1' } };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, resourceVersion }, status };
}

export async function startCluster(nodes: string[]): Promise<Cluster> {
  const pressed = new Set<string>();
  const watches = new Map<ServerResponse, string>();
  const version = () => String(1 + pressed.size);
  let readable = true;

  const itemsAt = (path: string): object[] => {
    if (path === '/api/v1/nodes') {
      return nodes.map((name) => nodeOf(name, pressed.has(name), version()));
    }
    const reading = { timestamp: new Date().toISOString(), window: '15s', usage: { cpu: '1', memory: '1Gi' } };
    return path.endsWith('/v1beta1/nodes') ? nodes.map((name) => ({ metadata: { name }, ...reading })) : [];
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    response.setHeader('Content-Type', 'application/json');
    if (!readable || searchParams.has('sendInitialEvents')) {
      const [code, reason] = readable ? [400, 'BadRequest'] : [401, 'Unauthorized'];
      const status = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message: reason };
      response.writeHead(code).end(JSON.stringify(status));
    } else if (searchParams.has('watch')) {
      watches.set(response, pathname);
      response.on('close', () => watches.delete(response)).flushHeaders();
    } else {
      const [, apiVersion, resource] = /^\/apis?\/(.+)\/(\w+)$/.exec(pathname)!;
      const kind = `${kinds[resource]}${apiVersion.startsWith('metrics') ? 'Metrics' : ''}List`;
      const metadata = { resourceVersion: version() };
      response.end(JSON.stringify({ apiVersion, kind, metadata, items: itemsAt(pathname) }));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    kubeconfig: JSON.stringify({
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test' } }],
      clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } }],
    }),
    press(node) {
      pressed.add(node);
      for (const [watch, path] of watches) {
        if (path === '/api/v1/nodes') {
          watch.write(`${JSON.stringify({ type: 'MODIFIED', object: nodeOf(node, true, version()) })}\n`);
        }
      }
    },
    setReadable(now) {
      readable = now;
      server.closeAllConnections();
    },
    stop: () => server.close().closeAllConnections(),
  };
}
