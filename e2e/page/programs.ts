// The real programs, on loopback: the exporter, a proxy that adds a path prefix, and Chromium.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { chromium, type Browser } from 'playwright-core';

export const root = path.resolve(import.meta.dirname, '../..');
const exporter = path.join(root, '.tools/built/page/capacity-exporter');

export function buildExporter(): void {
  execFileSync('go', ['build', '-o', exporter, './cmd/capacity-exporter'], { cwd: root, stdio: 'inherit' });
}

/** Runs a command to its end, and returns what it printed. */
export function run(...args: string[]): string {
  return execFileSync(exporter, args, { encoding: 'utf8', stdio: 'pipe' });
}

export interface Server {
  /** Ends with a slash. */
  url: string;
  stop(): void;
}

export async function serve(...flags: string[]): Promise<Server> {
  const child = spawn(exporter, ['serve', ...flags, '--web.listen-address=127.0.0.1:0']);
  const log: string[] = [];
  for await (const line of createInterface(child.stderr)) {
    const address = /msg="Listening on" address=(\S+)/.exec(line)?.[1];
    if (address) {
      return { url: `http://${address}/`, stop: () => child.kill() };
    }
    log.push(line);
  }
  throw new Error(`the exporter ended:\n${log.join('\n')}`);
}

/** Serves the target under a prefix, as an ingress would, and nothing outside it. */
export async function behindPrefix(target: Server, prefix: string): Promise<Server> {
  const proxy = createServer((incoming, outgoing) => {
    if (!incoming.url?.startsWith(prefix)) {
      outgoing.writeHead(404).end('outside the prefix');
      return;
    }
    request(target.url + incoming.url.slice(prefix.length), { headers: incoming.headers }, (response) => {
      response.pipe(outgoing.writeHead(response.statusCode ?? 502, response.headers));
    })
      .on('error', () => outgoing.writeHead(502).end('Bad Gateway'))
      .end();
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  return { url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}${prefix}`, stop: () => proxy.close() };
}

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? path.join(root, '.tools/bin/chromium');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-lcd-text'] });
}
