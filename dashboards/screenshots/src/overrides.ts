import type { Finding, OverrideUse } from './model';

/** The overrides of one dashboard that matched nothing in any of its drawings. */
export function unmatchedOverrides(uses: OverrideUse[]): Finding[] {
  const keyOf = (use: OverrideUse) => `${use.panelId} ${use.matcher}`;
  const unmatched = new Map(uses.map((use) => [keyOf(use), use]));
  uses.filter((use) => use.matched).forEach((use) => unmatched.delete(keyOf(use)));
  return [...unmatched.values()].map(({ panel, matcher }) => ({ kind: 'unmatched override', panel, detail: matcher }));
}
