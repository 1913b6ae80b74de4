// Draws the dashboards into out/, prints what is wrong with them, and fails if anything is.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import type { Page } from 'playwright-core';
import { draw, launch, openPage } from './browser';
import type { Dashboard, Drawing, Finding } from './model';
import { unmatchedOverrides } from './overrides';
import { out, root } from './paths';
import { publish } from './published';
import { runningStack, startStack, type Stack } from './stack';

const usage = `usage: npm run draw -- [--dashboard NAME] [--cluster NAME] [--width PX] [--var NAME=VALUE] [--publish]
Each filter may be repeated. --publish takes none, and rewrites the pictures in docs/images.`;
const pagesAtOnce = 2;

interface Job {
  name: string;
  cluster: string;
  widths: number[];
  choices: Record<string, string[]>;
}

function refuse(message: string): never {
  console.error(`${message}\n${usage}`);
  process.exit(2);
}

function readFlags() {
  const repeatable = { type: 'string', multiple: true } as const;
  const filters = { dashboard: repeatable, cluster: repeatable, width: repeatable, var: repeatable };
  try {
    return parseArgs({ options: { ...filters, publish: { type: 'boolean' } } }).values;
  } catch (error) {
    return refuse((error as Error).message);
  }
}

function narrow(what: string, all: string[], wanted = all): string[] {
  const unknown = wanted.find((name) => !all.includes(name));
  return unknown === undefined ? wanted : refuse(`there is no ${what} "${unknown}": choose from ${all.join(', ')}`);
}

function parseWidth(text: string): number {
  return /^[1-9]\d{2,3}$/.test(text) ? Number(text) : refuse(`--width ${text} is not a number from 100 to 9999`);
}

function parseChoices(pairs: string[]): Record<string, string[]> {
  const choices: Record<string, string[]> = {};
  for (const pair of pairs) {
    const [, name, value] = pair.match(/^(\w+)=(.*)$/) ?? refuse(`--var ${pair} is not NAME=VALUE`);
    choices[name] = [...(choices[name] ?? []), value];
  }
  return choices;
}

function print(where: string, findings: Finding[], notes: string[] = []): void {
  const lines = findings.map(({ kind, panel, detail }) => `${kind}: ${panel}: ${detail}`);
  lines.push(...notes.map((note) => `(note) ${note}`));
  console.log([where, ...lines].join('\n  '));
}

/** At each width, takes the first screen as it opens, and the whole page with every row expanded. */
async function drawJob(page: Page, stack: Stack, { name, cluster, widths, choices }: Job): Promise<Drawing[]> {
  const dashboard: Dashboard = JSON.parse(readFileSync(path.join(root, 'dashboards', `${name}.json`), 'utf8'));
  const request = { dashboard, choices: { cluster: [cluster], ...choices }, now: stack.now };
  const drawings: Drawing[] = [];
  for (const width of widths) {
    const file = path.join(out, `${name}.${cluster}.${width}`);
    const drawing = await draw(page, width, { ...request, expandRows: true });
    await page.screenshot({ path: `${file}.full.png`, fullPage: true });
    if (dashboard.panels.some((panel) => panel.collapsed)) {
      // Its panels were all checked above, at the same sizes.
      await draw(page, width, { ...request, expandRows: false });
    }
    await page.screenshot({ path: `${file}.png` });
    print(path.relative(root, `${file}.png`), drawing.findings, drawing.notes);
    drawings.push(drawing);
  }
  return drawings;
}

async function drawAll(stack: Stack, jobs: Job[]): Promise<Map<string, Drawing[]>> {
  const browser = await launch();
  const byDashboard = new Map<string, Drawing[]>();
  const queue = jobs.values();
  const work = async () => {
    const page = await openPage(browser, stack);
    for (const job of queue) {
      const drawings = await drawJob(page, stack, job);
      byDashboard.set(job.name, [...(byDashboard.get(job.name) ?? []), ...drawings]);
    }
  };
  await Promise.all(jobs.slice(0, pagesAtOnce).map(work));
  await browser.close();
  return byDashboard;
}

const flags = readFlags();
if (flags.publish && Object.keys(flags).length > 1) {
  refuse('--publish takes no filter');
}
const files = readdirSync(path.join(root, 'dashboards')).filter((file) => file.endsWith('.json'));
const names = narrow('dashboard', files.map((file) => path.basename(file, '.json')), flags.dashboard);
const widths = (flags.width ?? ['1440', '1920']).map(parseWidth);
const choices = parseChoices(flags.var ?? []);
const stack = (await runningStack()) ?? (await startStack({ withClusters: true }));
const clusters = narrow('cluster', stack.clusters, flags.cluster);
// The fleet shows every cluster, whichever is chosen.
const clustersOf = (name: string) => (name === 'fleet' ? clusters.slice(0, 1) : clusters);
const jobs = names.flatMap((name) => clustersOf(name).map((cluster) => ({ name, cluster, widths, choices })));

let count = 0;
for (const [name, drawings] of await drawAll(stack, jobs)) {
  count += drawings.flatMap((drawing) => drawing.findings).length;
  const unmatched = unmatchedOverrides(drawings.flatMap((drawing) => drawing.overrides));
  if (unmatched.length > 0 && (flags.cluster || flags.var)) {
    print(name, [], [`${unmatched.length} overrides matched nothing here; draw every cluster to have them judged`]);
  } else if (unmatched.length > 0) {
    print(`${name}, in every cluster`, unmatched);
    count += unmatched.length;
  }
}
if (flags.publish) {
  await publish();
}
console.log(`Findings: ${count}`);
process.exitCode = count > 0 ? 1 : 0;
