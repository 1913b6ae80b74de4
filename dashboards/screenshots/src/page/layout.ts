// Stands in for Grafana's grid: opens rows, repeats panels, and lets every panel rise as far as it can.
import type { Panel } from '../model';
import { single, type Scope } from './variables';

export const grid = { columns: 24, rowHeight: 38, gap: 8, margin: 16 };

export interface Placed {
  panel: Panel;
  scope: Scope;
  x: number;
  y: number;
  w: number;
  h: number;
}

export function layOut(panels: Panel[], scope: Scope, expandRows: boolean): Placed[] {
  const shown = inReadingOrder(panels).flatMap((panel) =>
    panel.collapsed && expandRows ? [{ ...panel, collapsed: false }, ...inReadingOrder(panel.panels ?? [])] : [panel],
  );
  const bottoms: number[] = Array(grid.columns).fill(0);
  return shown
    .flatMap((panel) => copiesOf(panel, scope))
    .map((copy) => {
      const y = Math.max(...bottoms.slice(copy.x, copy.x + copy.w));
      bottoms.fill(y + copy.h, copy.x, copy.x + copy.w);
      return { ...copy, y };
    });
}

function inReadingOrder(panels: Panel[]): Panel[] {
  return panels.toSorted((a, b) => a.gridPos.y - b.gridPos.y || a.gridPos.x - b.gridPos.x);
}

function copiesOf(panel: Panel, scope: Scope): Placed[] {
  const whole = { panel, scope, ...panel.gridPos };
  if (panel.type === 'row') {
    return [{ ...whole, x: 0, w: grid.columns, h: 1 }];
  }
  const name = panel.repeat;
  if (!name || !scope[name]) {
    return [whole];
  }
  // With no option Grafana still draws the panel once.
  const values = scope[name].values.length > 0 ? scope[name].values : [''];
  const perRow = Math.min(values.length, panel.maxPerRow ?? 4);
  const edge = (column: number) => Math.round((column * grid.columns) / perRow);
  return values.map((value, index) => {
    const copy = { ...whole, scope: { ...scope, [name]: { ...single(value), multi: scope[name].multi } } };
    const column = index % perRow;
    return panel.repeatDirection === 'v' ? copy : { ...copy, x: edge(column), w: edge(column + 1) - edge(column) };
  });
}
