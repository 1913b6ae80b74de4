// Keeps the servers running, so that draw.ts need not start them.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { out } from './paths';
import { stackFile, startStack } from './stack';

const stack = await startStack({ withClusters: true });
mkdirSync(out, { recursive: true });
writeFileSync(stackFile, JSON.stringify(stack));
process.on('exit', () => rmSync(stackFile, { force: true }));
console.log(`Prometheus is at ${stack.prometheus}. Stop with Ctrl-C, or kill ${process.pid}.`);
setInterval(() => {}, 60_000);
