// The page's one entry: window.draw draws a dashboard, and says what is wrong with it.
import '@grafana/react-data-grid/lib/styles.css';
import 'uplot/dist/uPlot.min.css';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import type { Drawing, DrawRequest, Finding } from '../model';
import { Board, type Tile } from './board';
import { loadPanel, spanOf, timeVariables } from './data';
import { inspect, recordBadImages } from './inspect';
import { layOut, type Placed } from './layout';
import { panelTypes, unsupported } from './support';
import { interpolate, NotImplemented, select, type Scope } from './variables';

const container = document.body.appendChild(document.createElement('div'));
const root = createRoot(container);
recordBadImages();

window.draw = async (request: DrawRequest): Promise<Drawing> => {
  const findings: Finding[] = [];
  const scope = await selectVariables(request, findings);
  const placed = layOut(request.dashboard.panels, scope, request.expandRows);
  const tiles = await Promise.all(placed.map((one) => loadTile(one, request, findings)));

  // Tables and stats measure their text once, so the font must be there first. A missing one rejects.
  flushSync(() => root.render(<Board key="empty" dashboard={request.dashboard} scope={scope} tiles={[]} />));
  await Promise.all(['400', '500'].map((weight) => document.fonts.load(`${weight} 14px Inter`)));
  flushSync(() => root.render(<Board key="full" dashboard={request.dashboard} scope={scope} tiles={tiles} />));
  await settle();

  const seen = inspect();
  const overrides = tiles.flatMap((tile) => tile.data?.overrides ?? []);
  return { findings: [...findings, ...seen.findings], notes: seen.notes, overrides };
};

function failure(panel: string, error: unknown): Finding {
  const detail = error instanceof Error ? error.message : String(error);
  return { kind: error instanceof NotImplemented ? 'not implemented' : 'query error', panel, detail };
}

async function selectVariables({ dashboard, choices, now }: DrawRequest, findings: Finding[]): Promise<Scope> {
  const span = spanOf(dashboard.time.from, now);
  const scope = timeVariables(span);
  for (const variable of dashboard.templating?.list ?? []) {
    try {
      scope[variable.name] = await select(variable, choices[variable.name], scope, span);
    } catch (error) {
      findings.push(failure(`$${variable.name}`, error));
    }
  }
  return scope;
}

async function loadTile(placed: Placed, { dashboard, now }: DrawRequest, findings: Finding[]): Promise<Tile> {
  const { panel, scope } = placed;
  const title = interpolate(panel.title ?? '', scope, 'text');
  for (const detail of unsupported(panel)) {
    findings.push({ kind: 'not implemented', panel: title, detail });
  }
  if (panel.repeat && !scope[panel.repeat]) {
    findings.push({ kind: 'broken', panel: title, detail: `repeats by ${panel.repeat}, which is no variable` });
  }
  if (panel.type === 'row' || !panelTypes[panel.type]) {
    return { ...placed, title };
  }
  try {
    return { ...placed, title, data: await loadPanel(panel, scope, dashboard.time.from, now) };
  } catch (error) {
    findings.push(failure(title, error));
    return { ...placed, title };
  }
}

/**
 * Waits until the page has not changed for some frames: graphs, legends and icons arrive in steps,
 * and a table makes room for its scroll bar only after 150 ms.
 */
async function settle(): Promise<void> {
  const quietFrames = 18;
  let left = quietFrames;
  const observer = new MutationObserver(() => {
    left = quietFrames;
  });
  observer.observe(container, { subtree: true, childList: true, attributes: true });
  while (left > 0) {
    left--;
    await new Promise(requestAnimationFrame);
  }
  observer.disconnect();
  await Promise.allSettled([...document.images].map((image) => image.decode()));
}
