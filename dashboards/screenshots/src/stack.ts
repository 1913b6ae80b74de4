// The servers: an exporter for each cluster, and a Prometheus that scrapes them and also serves the page.
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { bundlePage } from './bundle';
import { out, root, tool } from './paths';

const run = promisify(execFile);

export interface Stack {
  prometheus: string;
  clusters: string[];
  /** Every picture is of this moment, in seconds, however long the servers have run since. */
  now: number;
}

/** What tools/scenes says of each cluster. */
interface Scene {
  labels: { cluster: string };
  flags: string[];
}

/** Where serve.ts describes the servers that it keeps running. */
export const stackFile = path.join(out, 'stack.json');

export async function runningStack(): Promise<Stack | undefined> {
  try {
    const stack: Stack = JSON.parse(await readFile(stackFile, 'utf8'));
    return (await fetch(`${stack.prometheus}/-/ready`)).ok ? stack : undefined;
  } catch {
    return undefined;
  }
}

/** Starts the servers, which end with this process. Without clusters Prometheus is empty. */
export async function startStack({ withClusters }: { withClusters: boolean }): Promise<Stack> {
  const folder = await mkdtemp(path.join(tmpdir(), 'screenshots-'));
  const servers: ChildProcess[] = [];
  process.on('exit', () => {
    servers.forEach((server) => server.kill('SIGKILL'));
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => process.exit(1));
  }
  const serve = async (program: string, flags: string[]) => {
    const address = await freeAddress();
    const all = [...flags, `--web.listen-address=${address}`, '--log.level=error'];
    const server = spawn(program, all, { stdio: ['ignore', 'ignore', 'inherit'] });
    server.unref();
    servers.push(server);
    await waitFor(`${program} to be ready`, async () => (await fetch(`http://${address}/-/ready`)).ok);
    return address;
  };

  const [scenes] = await Promise.all([withClusters ? makeScenes(folder) : [], bundlePage(path.join(folder, 'page'))]);
  const targets = await Promise.all(
    scenes.map(async ({ labels, flags }) => ({
      labels,
      targets: [await serve(path.join(folder, 'capacity-exporter'), flags)],
    })),
  );
  const config = { scrape_configs: [{ job_name: 'exporters', scrape_interval: '5s', static_configs: targets }] };
  await writeFile(path.join(folder, 'prometheus.yml'), JSON.stringify(config));
  const address = await serve(tool('prometheus'), [
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.user-assets=${folder}/page`,
  ]);
  const prometheus = `http://${address}`;
  await waitFor('the first scrapes', async () => {
    const response = await fetch(`${prometheus}/api/v1/query?query=up==1`);
    return (await response.json()).data.result.length === scenes.length;
  });
  return { prometheus, clusters: scenes.map(({ labels }) => labels.cluster), now: Math.ceil(Date.now() / 1000) };
}

async function makeScenes(folder: string): Promise<Scene[]> {
  const promtool = tool('promtool');
  await run('go', ['build', '-o', `${folder}/`, './cmd/capacity-exporter', './tools/scenes'], { cwd: root });
  await run(path.join(folder, 'scenes'), [folder]);
  const history = path.join(folder, 'history.om');
  // promtool reads the whole file again for each block, so the blocks are long.
  const backfill = ['tsdb', 'create-blocks-from', 'openmetrics', '--max-block-duration=1000h'];
  await run(promtool, [...backfill, history, path.join(folder, 'data')]);
  await rm(history);
  return JSON.parse(await readFile(path.join(folder, 'scenes.json'), 'utf8'));
}

async function freeAddress(): Promise<string> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return `127.0.0.1:${port}`;
}

async function waitFor(what: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 60_000;
  while (!(await isDone().catch(() => false))) {
    if (Date.now() > deadline) {
      throw new Error(`waited a minute for ${what}`);
    }
    await sleep(100);
  }
}
