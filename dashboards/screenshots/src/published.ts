// The pictures that the README and the docs show.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import sharp from 'sharp';
import { out, root } from './paths';

const dashboards = ['cluster', 'over-100', 'node', 'headroom'];
const mostBytes = 120_000;

/** Copies the example's first screens into docs/images, with a palette to keep them small. */
export async function publish(): Promise<void> {
  const folder = path.join(root, 'docs/images');
  await mkdir(folder, { recursive: true });
  for (const name of dashboards) {
    const picture = sharp(path.join(out, `${name}.example.1440.png`));
    const small = await picture.png({ palette: true, dither: 0 }).toBuffer();
    if (small.length > mostBytes) {
      throw new Error(`the picture of ${name} has ${small.length} bytes, and may have ${mostBytes}`);
    }
    await writeFile(path.join(folder, `${name}.png`), small);
  }
}
