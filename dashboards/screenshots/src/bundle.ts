import { build } from 'esbuild';
import { copyFile, mkdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { here } from './paths';

/** Builds the page into a folder, with the icons and the font where @grafana/ui looks for them. */
export async function bundlePage(folder: string): Promise<void> {
  const assets = {
    'public/build/img/icons': '@grafana/ui/dist/public/img/icons',
    'public/fonts/inter': 'inter-ui/web',
  };
  for (const [place, source] of Object.entries(assets)) {
    await mkdir(path.dirname(path.join(folder, place)), { recursive: true });
    await symlink(path.join(here, 'node_modules', source), path.join(folder, place));
  }
  await copyFile(path.join(here, 'src/page/index.html'), path.join(folder, 'index.html'));
  await build({
    entryPoints: [path.join(here, 'src/page/main.tsx')],
    outdir: folder,
    bundle: true,
    loader: { '.ttf': 'empty' },
    define: { global: 'window', 'process.env.NODE_ENV': '"production"' },
    logLevel: 'error',
  });
}
