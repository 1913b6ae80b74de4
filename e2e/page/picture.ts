// Draws the README's picture: the top of the example cluster's page, in a pinned font.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { buildExporter, launchChromium, root, serve } from './programs';

const width = 1340;
const groups = 3;

buildExporter();
const [example, browser] = await Promise.all([serve('--demo', '--web.enable-fit'), launchChromium()]);
try {
  const page = await browser.newPage({ viewport: { width, height: 1200 }, deviceScaleFactor: 1.5, bypassCSP: true });
  await page.goto(example.url);
  const font = await readFile(new URL('node_modules/inter-ui/variable/InterVariable.woff2', import.meta.url), 'base64');
  const source = `url(data:font/woff2;base64,${font})`;
  await page.addStyleTag({ content: `@font-face { font-family: Inter; font-weight: 100 900; src: ${source} }` });
  await page.evaluate(() => document.fonts.load('14px Inter'));
  const height = await page.locator('tr.group').nth(groups).evaluate((row) => row.getBoundingClientRect().top);
  await page.screenshot({ path: path.join(root, 'docs/images/page.png'), clip: { x: 0, y: 0, width, height } });
} finally {
  example.stop();
  await browser.close();
}
