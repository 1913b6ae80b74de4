// What a visitor does, and the files that the tests serve.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, type TestContext } from 'node:test';
import { pathToFileURL } from 'node:url';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { buildExporter, launchChromium, run } from './programs';

buildExporter();
export const browser = await launchChromium();
const folder = mkdtempSync(path.join(tmpdir(), 'page-'));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function save(name: string, content: string): string {
  writeFileSync(path.join(folder, name), content);
  return path.join(folder, name);
}

export function saveReport(name: string, ...flags: string[]): string {
  return pathToFileURL(save(name, run('report', '-o', 'html', ...flags))).href;
}

/** Opens a page. The test fails if it asks for anything but pages under `base`, or the browser reports an error. */
export async function open(t: TestContext, base: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const faults: string[] = [];
  await context.route(/./, (route) => {
    const request = route.request();
    if (request.url().startsWith(base) && request.isNavigationRequest() && !request.frame().parentFrame()) {
      return route.continue();
    }
    faults.push(`requested ${request.url()}`);
    return route.abort();
  });
  const page = await context.newPage();
  page.on('console', (message) => {
    // What the content security policy blocks is reported here. The status of a refused address is no fault.
    if (message.type() === 'error' && !/status of 40[04]/.test(message.text())) {
      faults.push(message.text());
    }
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(base);
  return page;
}

export async function follow(page: Page, name: string, within: Page | Locator = page): Promise<void> {
  await Promise.all([page.waitForEvent('load'), within.getByRole('link', { name, exact: true }).first().click()]);
}

export async function pressEnter(page: Page): Promise<void> {
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
}

export async function assertShows(page: Page, ...phrases: string[]): Promise<void> {
  const text = await page.locator('body').innerText();
  for (const phrase of phrases) {
    assert.ok(text.includes(phrase), `${page.url()} does not show ${phrase}:\n${text}`);
  }
}

export const nodesOn = (page: Page) => page.locator('tr.node .name > :first-child').allInnerTexts();
export const overflowOf = (page: Page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
