// What someone who has not read the manual does with the page and the saved report.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import type { Page } from 'playwright-core';
import { run, serve } from './programs';
import { assertShows, follow, nodesOn, open, overflowOf, pressEnter, save, saveReport } from './visit';

interface NodeOptions {
  labels?: Record<string, string>;
  cordoned?: boolean;
  pressure?: boolean;
}

/** A node of 4 cores and 8Gi, with one pod that asks for so many eighths of it. */
function nodeWithPod(name: string, pool: string, eighths: number, { labels, cordoned, pressure }: NodeOptions = {}) {
  const size = { cpu: '4', memory: '8Gi', pods: name.startsWith('fargate') ? '1' : '110' };
  const conditions = [
    { type: 'Ready', status: 'True' },
    { type: 'MemoryPressure', status: pressure ? 'True' : 'False' },
  ];
  const requests = { cpu: `${eighths * 500}m`, memory: `${eighths}Gi` };
  return [
    {
      kind: 'Node',
      metadata: { name, labels: { agentpool: pool, ...labels } },
      spec: { unschedulable: cordoned },
      status: { capacity: size, allocatable: size, conditions },
    },
    {
      kind: 'Pod',
      metadata: { namespace: 'shop', name: `on-${name}` },
      spec: { nodeName: name, containers: [{ name: 'main', resources: { requests } }] },
      status: { phase: 'Running' },
    },
  ];
}

const times = <T>(count: number, make: (i: number) => T[]) => Array.from({ length: count }, (_, i) => make(i)).flat();
const fileOf = (name: string, items: object[]) => `--from-file=${save(name, JSON.stringify({ kind: 'List', items }))}`;

const pressed = fileOf('pressed.json', [
  ...times(50, (i) => nodeWithPod(`pressed-${i}`, 'main', 1, { pressure: true })),
  ...times(60, (i) => nodeWithPod(`calm-${i}`, `pool-${i % 3}`, 7)),
]);
const uneven = fileOf('uneven.json', [
  ...nodeWithPod('fargate-1', 'serverless', 8, { labels: { 'eks.amazonaws.com/compute-type': 'fargate' } }),
  ...times(3, (i) => nodeWithPod(`cordoned-${i}`, 'closing', 1, { cordoned: true })),
  ...nodeWithPod('last', 'closing', 7),
  ...nodeWithPod('half', 'roomy', 4),
  {
    kind: 'Pod',
    metadata: { namespace: 'only-waits', name: 'p' },
    spec: { containers: [{ name: 'main', resources: { requests: { cpu: '9' } } }] },
    status: { phase: 'Pending' },
  },
]);
const servers = await Promise.all([
  serve('--demo', '--web.enable-fit'),
  serve('--demo', '--web.enable-fit', '--no-collector.node'),
  serve(pressed),
  serve(uneven),
]);
const [example, withoutNodes, underPressure, withCordons] = servers.map((server) => server.url);
after(() => servers.forEach((server) => server.stop()));

const phone = (width = 390) => ({ viewport: { width, height: 800 } });

async function askFor(page: Page, cpu: string): Promise<void> {
  await page.getByLabel('CPU').fill(cpu);
  await pressEnter(page);
}

async function search(page: Page, text: string): Promise<void> {
  await page.getByRole('searchbox').fill(text);
  await pressEnter(page);
}

test('after Back, the form and the answer agree', async (t) => {
  const page = await open(t, example);
  await follow(page, 'Will it fit?');
  await askFor(page, '2');
  await askFor(page, '64');
  await page.goBack();
  assert.equal(await page.getByLabel('CPU').inputValue(), '2');
  await assertShows(page, 'Yes', 'requests cpu 2');
});

test('500 cores get a hint, and a node in an answer is a link', async (t) => {
  const page = await open(t, example);
  await follow(page, 'Will it fit?');
  await askFor(page, '500');
  await assertShows(page, 'did you mean 500m?');
  await askFor(page, '500m');
  await follow(page, 'example-legacy-1');
  await assertShows(page, 'Where the machine went');
});

test('an answer names no node that /metrics hides', async (t) => {
  const page = await open(t, withoutNodes);
  for (const question of ['cpu=1', 'cpu=3&replicas=2', 'cpu=64']) {
    await page.goto(`${withoutNodes}?view=fit&${question}`);
    assert.match(await page.locator('.answer').innerText(), /room for/);
    assert.doesNotMatch(await page.content(), /example-[a-z-]+-\d/);
  }
});

test('the nodes in danger are counted where they are cut, and are cut last', async (t) => {
  const page = await open(t, underPressure);
  await follow(page, 'and 45 more');
  assert.ok((await nodesOn(page)).slice(0, 50).every((name) => name.startsWith('pressed-')));

  const report = await open(t, saveReport('pressed.html', pressed));
  const named = await report.locator('table[data-resource=memory] tr.node .name > :first-child').allInnerTexts();
  assert.equal(named.filter((name) => name.startsWith('pressed-')).length, 50);
});

test('a search shows its match at once, and says where it looked', async (t) => {
  const page = await open(t, example, phone());
  await search(page, 'small-2');
  const match = await page.locator('tr.node').boundingBox();
  assert.ok(match && match.y + match.height <= 800, `the match is at ${match?.y}`);

  await page.goto(`${example}?group=gpu`);
  await search(page, 'small-2');
  await assertShows(page, 'No node of gpu matches “small-2”.');
  await follow(page, 'Search all the nodes');
  assert.deepEqual(await nodesOn(page), ['example-small-2']);
});

for (const width of [320, 360, 390]) {
  test(`at ${width} px, figures are whole and the pods' usage is in sight`, async (t) => {
    const page = await open(t, example, phone(width));
    for (const query of ['', '?view=namespaces', '?node=example-database-1']) {
      await page.goto(example + query);
      assert.equal(await overflowOf(page), 0, query);
      const broken = await page.evaluate(() => {
        const found: string[] = [];
        for (const cell of document.querySelectorAll('td.figure, td.amount, td.cost, td.right')) {
          const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
          while (texts.nextNode()) {
            const range = document.createRange();
            range.selectNodeContents(texts.currentNode);
            if (new Set([...range.getClientRects()].map((line) => line.top)).size > 1) {
              found.push(texts.currentNode.textContent ?? '');
            }
          }
        }
        return found;
      });
      assert.deepEqual(broken, [], query);
    }
    const usage = await page.locator('.eviction-topic th', { hasText: /^usage$/i }).first().boundingBox();
    assert.ok(usage && usage.x + usage.width <= width, `usage starts at ${usage?.x}`);
    await page.goto(`${example}?view=fit&cpu=1`);
    const why = await page.getByRole('columnheader', { name: /why not/i }).boundingBox();
    assert.ok(why && why.x + why.width <= width, `the reason starts at ${why?.x}`);
  });
}

test('the fullest pool is the one with no room, and not a Fargate node', async (t) => {
  const page = await open(t, withCordons);
  assert.match(await page.locator('.room').innerText(), /closing/);
});

test('namespaces have a total, a row where pods only wait, and a sort by cost', async (t) => {
  const waiting = await open(t, withCordons);
  await follow(waiting, 'Namespaces');
  await assertShows(waiting, 'All namespaces', 'only-waits', '0 pods, and 1 waiting');

  const page = await open(t, example);
  await follow(page, 'Namespaces');
  await follow(page, 'cost');
  const costs = (await page.locator('tr.holder td.cost').allInnerTexts()).map((text) => Number(/[\d.]+/.exec(text) ?? 0));
  assert.ok(costs.length > 3 && costs[0] > 0);
  assert.deepEqual(costs, [...costs].sort((a, b) => b - a));
});

test('the waste table prices what is unused', async (t) => {
  const page = await open(t, saveReport('example.html', '--demo'));
  const row = page.locator('table[data-rows=workload][data-resource=memory] tr.holder', { hasText: 'survey-analysis' });
  const shown = Number(await row.locator('td.cost').innerText());
  // The pod is alone in its workload. It uses 2900Mi of 8Gi, and memory is only a part of its cost.
  const rows: { workload: string; costPerHour: number }[] = JSON.parse(run('--demo', 'report', '--by=workload', '-o', 'json')).rows;
  const whole = 730 * rows.find(({ workload }) => workload === 'survey-analysis')!.costPerHour;
  assert.ok(shown > 0 && shown < whole * (1 - 2900 / 8192), `${shown} of ${whole}`);
});

test('a shared address opens with what a mail program added to it', async (t) => {
  const page = await open(t, example);
  assert.equal((await page.goto(`${example}?search=gpu-1&utm_source=x&fbclid=y`))?.status(), 200);
  assert.deepEqual(await nodesOn(page), ['example-gpu-1']);
});
