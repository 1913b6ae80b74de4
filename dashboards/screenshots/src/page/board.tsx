// A dashboard's page. The bars at the top take about the room that Grafana's do, so the first screen is as full.
import { ThemeContext } from '@grafana/data';
import { GlobalStyles, Icon, PanelChrome } from '@grafana/ui';
import { Component, type CSSProperties, type ReactNode } from 'react';
import type { Dashboard } from '../model';
import { theme, type PanelData } from './data';
import { grid, type Placed } from './layout';
import { bodies } from './panels';
import type { Scope } from './variables';

export interface Tile extends Placed {
  title: string;
  /** Absent for a row, and for a panel that could not be loaded. */
  data?: PanelData;
}

const hidden = 2;
const border = `1px solid ${theme.colors.border.weak}`;
const chip: CSSProperties = { border, borderRadius: 4, height: 32, lineHeight: '30px', padding: '0 10px' };

export function Board({ dashboard, scope, tiles }: { dashboard: Dashboard; scope: Scope; tiles: Tile[] }) {
  const variables = (dashboard.templating?.list ?? []).filter((variable) => variable.hide !== hidden);
  const height = Math.max(0, ...tiles.map((tile) => tile.y + tile.h)) * grid.rowHeight;
  const bar = { display: 'flex', alignItems: 'center', justifyContent: 'space-between', height: 80, padding: 16 };
  return (
    <ThemeContext.Provider value={theme}>
      <GlobalStyles />
      <header style={{ ...bar, background: theme.colors.background.primary, borderBottom: border }}>
        <h3 style={{ margin: 0 }}>{dashboard.title}</h3>
        <span style={chip}>Last {dashboard.time.from.replace('now-', '')}</span>
      </header>
      <nav style={{ display: 'flex', flexWrap: 'wrap', gap: grid.gap, padding: grid.margin }}>
        {variables.map(({ name, label }) => (
          <span key={name} style={chip}>
            <span style={{ color: theme.colors.text.secondary, marginRight: 16 }}>{label ?? name}</span>
            {scope[name]?.text}
          </span>
        ))}
        <span style={{ flex: 1 }} />
        {dashboard.links?.map(({ title }) => (
          <span key={title} style={{ ...chip, background: theme.colors.secondary.main }}>
            {title}
          </span>
        ))}
      </nav>
      <main style={{ position: 'relative', margin: `0 ${grid.margin}px`, height: height + grid.gap }}>
        {tiles.map((tile) => (
          <TileView key={`${tile.x},${tile.y}`} tile={tile} />
        ))}
      </main>
    </ThemeContext.Provider>
  );
}

function TileView({ tile }: { tile: Tile }) {
  const { panel, title, data } = tile;
  const column = (window.innerWidth - 2 * grid.margin + grid.gap) / grid.columns;
  const size = { width: Math.floor(tile.w * column - grid.gap), height: tile.h * grid.rowHeight - grid.gap };
  const place = { position: 'absolute', left: Math.round(tile.x * column), top: tile.y * grid.rowHeight } as const;
  const Body = bodies[panel.type];
  return (
    <div data-panel={title || `panel ${panel.id}`} style={{ ...place, ...size }}>
      {panel.type === 'row' ? (
        <h5 style={{ paddingTop: 4 }}>
          <Icon name={panel.collapsed ? 'angle-right' : 'angle-down'} /> {title}
        </h5>
      ) : (
        <PanelChrome
          {...size}
          title={title}
          description={panel.description}
          hoverHeader={!title}
          displayMode={panel.transparent ? 'transparent' : 'default'}
          padding={panel.type === 'table' || panel.type === 'stat' ? 'none' : 'md'}
        >
          {(width: number, height: number) => (
            <Guard>
              {data && <Body title={title} options={panel.options ?? {}} data={data} width={width} height={height} />}
            </Guard>
          )}
        </PanelChrome>
      )}
    </div>
  );
}

/** Keeps one panel's failure from blanking the page, and leaves it where inspect finds it. */
class Guard extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    return this.state.error ? <p data-error>{this.state.error.message}</p> : this.props.children;
  }
}
