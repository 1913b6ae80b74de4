import { existsSync } from 'node:fs';
import path from 'node:path';

export const here = path.resolve(import.meta.dirname, '..');
export const root = path.resolve(here, '../..');
/** Git ignores this folder. */
export const out = path.join(here, 'out');

/** A program that tools/install.sh provides. */
export function tool(name: string): string {
  const file = path.join(root, '.tools/bin', name);
  if (!existsSync(file)) {
    throw new Error(`${file} is missing: run tools/install.sh ${name}`);
  }
  return file;
}
