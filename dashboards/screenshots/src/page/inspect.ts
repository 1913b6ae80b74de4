// Measures what the browser drew.
import type { Finding, FindingKind } from '../model';

const smallestFont = 11;
/** Boxes are rounded to pixels, and text is not. */
const tolerance = 1;
const table = '[role=grid], [role=treegrid]';
const cell = '[role=gridcell], [role=columnheader]';

interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A run of text, with a box for each of its lines. */
interface Run {
  quoted: string;
  element: HTMLElement;
  lines: Box[];
}

export function inspect(): { findings: Finding[]; notes: string[] } {
  const findings: Finding[] = [];
  const notes: string[] = [];
  for (const panel of document.querySelectorAll<HTMLElement>('[data-panel]')) {
    const title = panel.dataset.panel ?? '';
    const runs = runsIn(panel);
    const faults: [FindingKind, string[]][] = [
      ['broken', broken(panel)],
      ['sideways', sideways(panel)],
      ['small text', runs.flatMap(tooSmall)],
      ['clipped', runs.filter((run) => isClipped(run, panel)).map((run) => run.quoted)],
      ['overlap', overlaps(runs, panel)],
    ];
    for (const [kind, all] of faults) {
      const details = [...new Set(all)];
      if (details.length > 0) {
        const more = details.length > 3 ? ` and ${details.length - 3} more` : '';
        findings.push({ kind, panel: title, detail: details.slice(0, 3).join(', ') + more });
      }
    }
    notes.push(...rowsOutOfSight(panel).map((note) => `${title}: ${note}`));
  }
  return { findings, notes };
}

function runsIn(panel: HTMLElement): Run[] {
  const runs: Run[] = [];
  const walker = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    const text = walker.currentNode.textContent?.trim();
    if (!text || !element?.checkVisibility({ opacityProperty: true, visibilityProperty: true })) {
      continue;
    }
    const range = document.createRange();
    range.selectNodeContents(walker.currentNode);
    const lines = [...range.getClientRects()];
    runs.push({ quoted: JSON.stringify(text.length > 70 ? `${text.slice(0, 70)}…` : text), element, lines });
  }
  return runs;
}

/** A line's box is taller than its letters, and may overhang a tight line height with no harm. */
function letters({ left, right, top, bottom }: Box): Box {
  const margin = (bottom - top) / 5;
  return { left, right, top: top + margin, bottom: bottom - margin };
}

/** A table replaces an image that fails with text, so the failure is recorded on the panel as it happens. */
export function recordBadImages(): void {
  const record = ({ target }: Event) => {
    if (target instanceof HTMLImageElement) {
      target.closest('[data-panel]')?.setAttribute('data-bad-image', target.src.slice(0, 60));
    }
  };
  document.addEventListener('error', record, { capture: true });
}

function broken(panel: HTMLElement): string[] {
  const errors = [...panel.querySelectorAll('[data-error]')].map((error) => error.textContent ?? '');
  const { badImage } = panel.dataset;
  return badImage ? [...errors, `the image ${badImage} does not load`] : errors;
}

function sideways(panel: HTMLElement): string[] {
  return [...panel.querySelectorAll('*')]
    .filter((element) => ['auto', 'scroll'].includes(getComputedStyle(element).overflowX))
    .filter((element) => element.scrollWidth > element.clientWidth + tolerance)
    .map((element) => `needs ${element.scrollWidth} px, and has ${element.clientWidth}`);
}

function tooSmall({ element, quoted }: Run): string[] {
  const size = parseFloat(getComputedStyle(element).fontSize);
  return size < smallestFont ? [`${quoted} is ${size.toFixed(1)} px`] : [];
}

/** Where an element's content can be seen. A table's own scrolling hides nothing here: it is reported apart. */
function visibleArea(element: HTMLElement, panel: HTMLElement): Box {
  let area: Box = { left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity };
  for (let parent: HTMLElement | null = element; parent && !parent.matches(table); parent = parent.parentElement) {
    const { overflow, display } = getComputedStyle(parent);
    if (parent === panel || (overflow !== 'visible' && display !== 'inline' && display !== 'contents')) {
      area = intersection(area, parent.getBoundingClientRect());
    }
    if (parent === panel) {
      break;
    }
  }
  return area;
}

function intersection(a: Box, b: Box): Box {
  return {
    left: Math.max(a.left, b.left),
    right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

function isClipped({ element, lines }: Run, panel: HTMLElement): boolean {
  const visible = visibleArea(element, panel);
  // Text that spills out of its cell is covered by the next one.
  const ownCell = element.closest(cell)?.getBoundingClientRect();
  const leavesCell = ownCell !== undefined && lines.some((line) => overhangs(line, ownCell));
  return leavesCell || hasEllipsis(element, lines) || lines.some((line) => overhangs(letters(line), visible));
}

function overhangs(box: Box, area: Box): boolean {
  const sides = [area.left - box.left, box.right - area.right, area.top - box.top, box.bottom - area.bottom];
  return Math.max(...sides) > tolerance;
}

/** An ellipsis replaces letters as soon as the text enters the padding, by however little. */
function hasEllipsis(element: HTMLElement, lines: Box[]): boolean {
  let block = element;
  while (getComputedStyle(block).display === 'inline' && block.parentElement) {
    block = block.parentElement;
  }
  const style = getComputedStyle(block);
  const inset = parseFloat(style.paddingRight) + parseFloat(style.borderRightWidth);
  const edge = block.getBoundingClientRect().right - inset;
  return (
    style.textOverflow === 'ellipsis' && style.overflowX !== 'visible' && lines.some((line) => line.right > edge + 0.1)
  );
}

function overlaps(runs: Run[], panel: HTMLElement): string[] {
  const seen = runs.map((run) => {
    const area = visibleArea(run.element, panel);
    const lines = run.lines.map((line) => intersection(letters(line), area));
    return { quoted: run.quoted, lines, table: run.element.closest(table) };
  });
  const cross = (a: Box, b: Box) => {
    const shared = intersection(a, b);
    return shared.right - shared.left > tolerance && shared.bottom - shared.top > tolerance;
  };
  return seen.flatMap((run, index) =>
    seen
      .slice(index + 1)
      .filter((other) => other.table === run.table && run.lines.some((a) => other.lines.some((b) => cross(a, b))))
      .map((other) => `${run.quoted} and ${other.quoted}`),
  );
}

function rowsOutOfSight(panel: HTMLElement): string[] {
  return [...panel.querySelectorAll(table)].flatMap((element) => {
    const bottom = element.getBoundingClientRect().top + element.clientHeight;
    const rows = [...element.querySelectorAll('[role=gridcell][aria-colindex="1"]')];
    const inSight = rows.filter((row) => row.getBoundingClientRect().bottom <= bottom + 2 * tolerance).length;
    return inSight < rows.length ? [`shows ${inSight} of ${rows.length} rows without scrolling`] : [];
  });
}
