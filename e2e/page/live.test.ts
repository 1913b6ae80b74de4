// The page of a live cluster, left open while things happen.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test, type TestContext } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from 'playwright-core';
import { startCluster } from './cluster';
import { behindPrefix, buildExporter, launchChromium, serve } from './programs';

buildExporter();
const folder = mkdtempSync(path.join(tmpdir(), 'live-'));
const browser = await launchChromium();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const calm = 'No node is in danger';
const green = 'rgb(43, 122, 48)';

/** Opens a page of 40 healthy nodes, behind a prefix. The test fails if the script throws, or the page is loaded again. */
async function openLive(t: TestContext, query: string, shows: string, ...flags: string[]) {
  const cluster = await startCluster(Array.from({ length: 40 }, (_, i) => `node-${10 + i}`));
  const kubeconfig = path.join(mkdtempSync(path.join(folder, 'cluster-')), 'kubeconfig');
  writeFileSync(kubeconfig, cluster.kubeconfig);
  const exporter = await serve(`--kubeconfig=${kubeconfig}`, '--web.enable-fit', '--usage.interval=1s', ...flags);
  const proxy = await behindPrefix(exporter, '/capacity/');
  const context = await browser.newContext({ viewport: { width: 1440, height: 700 } });
  const page = await context.newPage();
  const faults: string[] = [];
  t.after(async () => {
    await context.close();
    [proxy, exporter, cluster].forEach((server) => server.stop());
    assert.deepEqual(faults, []);
  });
  page.on('pageerror', (error) => faults.push(error.message));
  await page.clock.install();
  await page.goto(proxy.url + query);
  page.on('load', () => faults.push('the page was loaded again'));
  await waitFor(page, shows);
  return { cluster, exporter, page };
}

/** Lets the page's clock run, one refresh at a time, until it shows the phrase. */
async function waitFor(page: Page, phrase: string): Promise<void> {
  let text = '';
  for (let refreshes = 0; refreshes < 60; refreshes++) {
    text = await page.locator('body').innerText();
    if (text.includes(phrase)) {
      return;
    }
    await page.clock.fastForward(10_000);
    await setTimeout(300);
  }
  assert.fail(`the page does not come to show ${phrase}:\n${text}`);
}

/** Counts the marks and borders that are drawn as an all-clear. */
function greensOn(page: Page): Promise<number> {
  return page.locator('.mark, .verdict').evaluateAll(
    (elements, green) =>
      elements.filter((element) => {
        const [mark, box] = [getComputedStyle(element, '::before'), getComputedStyle(element)];
        return [mark.color, mark.backgroundColor, box.borderLeftColor].includes(green);
      }).length,
    green,
  );
}

async function assertAccessible(page: Page): Promise<void> {
  const audit = new AxeBuilder({ page }).setLegacyMode().withTags(['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']);
  assert.deepEqual((await audit.analyze()).violations.map(({ id }) => id), []);
}

test('an open page shows MemoryPressure, and keeps its place, its focus and a half-typed search', async (t) => {
  const { cluster, page } = await openLive(t, '?sort=name', calm);
  await page.getByRole('searchbox').fill('half-typ');
  await page.getByRole('link', { name: 'node-40' }).focus();
  await page.evaluate(() => scrollTo(0, 900));
  const rowTop = async () => (await page.locator('tr.node', { hasText: 'node-30' }).boundingBox())?.y;
  const before = await rowTop();

  cluster.press('node-45');
  await waitFor(page, '1 node is in danger');
  assert.equal(await rowTop(), before, 'the headline grew, and the rows in sight stay where they were');
  assert.equal(await page.evaluate(() => document.activeElement?.textContent), 'node-40');
  assert.equal(await page.getByRole('searchbox').inputValue(), 'half-typ');
});

test('a form is never wiped, even while there are no figures', async (t) => {
  const { cluster, page } = await openLive(t, '?view=fit&cpu=1', 'room for 160', '--max-staleness=3s');
  await page.getByLabel('Memory').pressSequentially('51');

  cluster.setReadable(false);
  await waitFor(page, 'No figure is shown');
  assert.ok(!(await page.locator('main').innerText()).includes('room for'));
  await page.keyboard.type('2M');
  cluster.setReadable(true);
  await waitFor(page, 'room for 160');
  await page.keyboard.type('i');
  assert.equal(await page.getByLabel('Memory').inputValue(), '512Mi');
  assert.equal(await page.locator('main form').count(), 1);
});

test('a cluster that cannot be read is the headline, and nothing stays green', async (t) => {
  const { cluster, page } = await openLive(t, '', calm);
  assert.ok((await greensOn(page)) >= 40);

  cluster.setReadable(false);
  await waitFor(page, 'refuses the credentials');
  assert.match(
    await page.locator('h1').innerText(),
    /^The cluster has been unreadable for \d+s, since [\d :-]+ UTC: the API server at \S+ refuses the credentials[^.]+\.$/,
  );
  assert.equal(await greensOn(page), 0);
  await assertAccessible(page);
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0);

  cluster.setReadable(true);
  await waitFor(page, `\n${calm}`);
  assert.ok((await greensOn(page)) >= 40);
});

test('a page whose exporter is gone says so, wherever it is scrolled to', async (t) => {
  const { exporter, page } = await openLive(t, '', calm);
  await page.evaluate(() => scrollTo(0, 900));
  exporter.stop();
  await waitFor(page, 'The exporter does not answer');
  assert.equal((await page.getByRole('alert').boundingBox())?.y, 0);
  assert.equal(await greensOn(page), 0);
  assert.equal(await page.locator('tr.node').count(), 40);
  await assertAccessible(page);
});

test('the policy of a live page runs no script but its own', async (t) => {
  const { page } = await openLive(t, '', calm);
  await page.addScriptTag({ content: 'document.title = "run"' }).catch(() => undefined);
  assert.notEqual(await page.title(), 'run');
});
