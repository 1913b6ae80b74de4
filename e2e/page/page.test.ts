import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from 'playwright-core';
import { hostileDump, names } from './hostile';
import { behindPrefix, serve } from './programs';
import { assertShows, browser, follow, nodesOn, open, overflowOf, pressEnter, save, saveReport } from './visit';

const hostileFlags = [
  `--from-file=${save('hostile.json', hostileDump())}`,
  `--cluster.name=${names.cluster}`,
  '--team.label=team',
];
const reports = { example: saveReport('example.html', '--demo'), hostile: saveReport('hostile.html', ...hostileFlags) };
const [example, hostile] = await Promise.all([
  serve('--demo', '--web.enable-fit'),
  serve(...hostileFlags, '--web.enable-fit', '--web.enable-pod-names'),
]);
const proxied = await behindPrefix(example, '/tools/capacity/');
after(() => [proxied, example, hostile].forEach((server) => server.stop()));

test('every choice works with scripts off, behind a prefix, and is kept in the address', async (t) => {
  const page = await open(t, proxied.url, { javaScriptEnabled: false });
  assert.equal((await nodesOn(page))[0], 'example-database-1', 'the node in danger comes first');
  for (const choice of ['CPU', 'capacity', 'zone', 'name']) {
    await follow(page, choice);
  }
  await page.getByRole('searchbox').fill('GPU-');
  await pressEnter(page);
  assert.equal(page.url(), `${proxied.url}?basis=capacity&by=zone&resource=cpu&sort=name&search=GPU-`);
  assert.deepEqual(await nodesOn(page), ['example-gpu-1', 'example-gpu-2']);
  await assertShows(page, 'CPU, by zone', 'Percentages are of capacity');

  await follow(page, 'example-gpu-2');
  await assertShows(page, 'Why nvidia.com/gpu requested reads 133%');
  await follow(page, 'Namespaces');
  await assertShows(page, 'Memory, by namespace', 'shop');
  await follow(page, 'Will it fit?');
  await page.getByLabel('CPU').fill('100');
  await pressEnter(page);
  assert.match(await page.locator('.answer').innerText(), /room for 0, with 1 wanted/);
  await page.getByLabel('CPU').fill('100m');
  await pressEnter(page);
  assert.match(await page.locator('.answer').innerText(), /^Yes/);

  assert.equal((await page.goto(`${proxied.url}?node=absent`))?.status(), 404);
  await follow(page, 'Back to the nodes');
  await follow(page, 'Metrics');
  await assertShows(page, 'capacity_node_allocatable{');
});

test('the keyboard reaches every control, in sight and in order', async (t) => {
  const page = await open(t, example.url);
  const controls = await page.locator('a, button, input:not([type=hidden])').count();
  for (let i = 0; i < controls; i++) {
    await page.keyboard.press('Tab');
    const focus = await page.evaluate(() => {
      const focused = document.activeElement!;
      const { top, bottom } = focused.getBoundingClientRect();
      return {
        position: [...document.querySelectorAll('a, button, input:not([type=hidden])')].indexOf(focused),
        outlined: getComputedStyle(focused).outlineStyle !== 'none',
        inSight: top >= -1 && bottom <= innerHeight + 1,
      };
    });
    assert.deepEqual(focus, { position: i, outlined: true, inSight: true });
  }

  await page.goto(example.url);
  for (const key of ['Tab', 'Enter', 'Tab']) {
    await page.keyboard.press(key);
  }
  await pressEnter(page);
  await assertShows(page, 'This node is in danger');
});

test('a bar is drawn to scale, and usage over 100% crosses the line', async (t) => {
  const page = await open(t, `${example.url}?search=general-2`);
  const bar = page.locator('tr.node .bar');
  const edges = (shape: string) =>
    bar.locator(shape).evaluate((element) => {
      const { x, width } = (element as SVGGraphicsElement).getBBox();
      return [x, x + width];
    });
  // From the Node, in Mi: its capacity and allocatable, then its pods' requests and its usage.
  const [capacity, allocatable, daemonSets, requested, usage] = [7478.7, 5642.7, 200, 5320, 6200];
  const scale = (await edges('line.capacity'))[0] / capacity;
  for (const [shape, want] of Object.entries({
    'rect.daemonsets': [0, daemonSets],
    'rect.requests': [daemonSets, requested],
    'rect.free': [requested, allocatable],
    'rect.reserved': [allocatable, capacity],
    'rect.usage': [0, allocatable],
    'rect.over': [allocatable, usage],
    'line.allocatable': [allocatable, allocatable],
  })) {
    const got = await edges(shape);
    assert.ok(want.every((edge, i) => Math.abs(edge * scale - got[i]) < 1), `${shape} lies at ${got}`);
  }
});

async function assertInert(page: Page): Promise<void> {
  const foreign = 'script, img, iframe, body style, body meta, [onerror], [onfocus], [href^=javascript]';
  assert.equal(await page.locator(foreign).count(), 0, page.url());
  assert.ok((await page.title()).endsWith(names.cluster));
  assert.ok(!(await page.locator('body').innerText()).includes('\u202E'));
  assert.equal(await overflowOf(page), 0, page.url());
}

test('hostile names stay text, and their links still lead to them', async (t) => {
  const page = await open(t, hostile.url, { viewport: { width: 390, height: 800 } });
  const expect = async (...phrases: string[]) => {
    await assertShows(page, ...phrases);
    await assertInert(page);
  };
  await expect(names.cluster, names.pool, names.node, names.longNode, names.team, 'node-\\u202egnp.exe');
  await follow(page, 'zone');
  await follow(page, names.device);
  await expect(`${names.device}, by zone`, names.zone);
  await page.getByRole('searchbox').fill(names.node);
  await pressEnter(page);
  assert.deepEqual(await nodesOn(page), [names.node]);
  await expect();
  await follow(page, names.node);
  await expect('This node is in danger', `${names.namespace}/${names.pod}`);
  await follow(page, 'Namespaces');
  await expect(names.namespace);
  await follow(page, 'Will it fit?');
  await page.getByLabel('CPU').fill(names.node);
  await pressEnter(page);
  assert.equal(await page.getByLabel('CPU').inputValue(), names.node);
  await expect('<img src=node');
  await page.getByLabel('CPU').fill('1');
  await pressEnter(page);
  await expect('Cannot tell: room for at most 11', names.node);
  assert.ok((await page.locator('.fit').textContent())?.includes(names.pool), 'which a phone does not show');
  await page.goto(`${hostile.url}?${encodeURIComponent(names.namespace)}=1`);
  await expect('unknown parameter', names.namespace);

  const report = await open(t, reports.hostile, { viewport: { width: 390, height: 800 } });
  await assertShows(report, names.node, names.pool, names.team, names.workload);
  await assertInert(report);
});

test('the policy stops a script that got in', async () => {
  for (const url of [example.url, reports.example]) {
    const page = await browser.newPage();
    await page.goto(url);
    await page.addScriptTag({ content: 'document.title = "run"' }).catch(() => undefined);
    assert.notEqual(await page.title(), 'run');
    await page.close();
  }
});

test('the saved report opens offline, and prints within the paper', async (t) => {
  const a4LessMargins = { width: 703, height: 1032 };
  const page = await open(t, reports.example, { offline: true, viewport: a4LessMargins, colorScheme: 'dark' });
  await page.emulateMedia({ media: 'print' });
  await assertShows(page, 'Capacity report', 'Can each zone be lost?', 'Memory, by pool', 'The workloads that waste most');
  assert.equal(await overflowOf(page), 0);
  assert.equal(await page.locator('h1').evaluate((h1) => getComputedStyle(h1).color), 'rgb(29, 33, 41)', 'dark ink');
  const sheets = (await page.pdf({ format: 'A4' })).toString('latin1').match(/\/Type \/Page\b/g)?.length ?? 0;
  assert.ok(sheets >= 2 && sheets <= 6, `${sheets} sheets`);
});

for (const [width, colorScheme] of [[390, 'dark'], [1440, 'light']] as const) {
  test(`at ${width} px in the ${colorScheme} theme, nothing overflows or breaks WCAG 2.1 AA`, async (t) => {
    const page = await open(t, example.url, { viewport: { width, height: 900 }, colorScheme });
    for (const query of ['', '?node=example-general-3', '?view=fit&cpu=2']) {
      await page.goto(example.url + query);
      assert.equal(await overflowOf(page), 0, query);
      const audit = new AxeBuilder({ page }).setLegacyMode().withTags(['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']);
      const { violations } = await audit.analyze();
      assert.deepEqual(violations.map(({ id, nodes }) => `${query} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
    }
  });
}
