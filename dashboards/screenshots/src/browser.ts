import { chromium, type Browser, type Page } from 'playwright-core';
import type { Drawing, DrawRequest } from './model';
import { tool } from './paths';
import type { Stack } from './stack';

export const screenHeight = 900;

export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? tool('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-lcd-text'],
    // A scroll bar takes room from a table, as it does on most desktops.
    ignoreDefaultArgs: ['--hide-scrollbars'],
  });
}

export async function openPage(browser: Browser, stack: Stack): Promise<Page> {
  const page = await browser.newPage({ timezoneId: 'UTC', locale: 'en-US' });
  await page.goto(`${stack.prometheus}/user/`);
  return page;
}

export async function draw(page: Page, width: number, request: DrawRequest): Promise<Drawing> {
  const errors: Error[] = [];
  const onError = (error: Error) => errors.push(error);
  page.on('pageerror', onError);
  await page.setViewportSize({ width, height: screenHeight });
  // Playwright passes one string much faster than a large object.
  const drawing = await page.evaluate((json) => window.draw(JSON.parse(json)), JSON.stringify(request));
  page.off('pageerror', onError);
  drawing.findings.push(...errors.map(({ message }) => ({ kind: 'broken', panel: 'page', detail: message }) as const));
  return drawing;
}
