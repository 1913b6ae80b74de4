// What is implemented. A dashboard that asks for anything else gets a finding, for its picture would mislead.
import { fieldMatchers, standardTransformersRegistry } from '@grafana/data';
import type { Panel } from '../model';

const words = (text: string) => text.split(/\s+/).filter(Boolean);

export const standardFieldOptions = words(`displayName unit min max fieldMinMax decimals noValue color thresholds
  mappings links`);

interface PanelSupport {
  options: string[];
  /** Options that are accepted only with this value, by their path. */
  fixed?: Record<string, unknown>;
  custom: string[];
}

export const panelTypes: Record<string, PanelSupport> = {
  row: { options: [], custom: [] },
  text: { options: words('mode content'), fixed: { mode: 'markdown' }, custom: [] },
  stat: {
    options: words(`reduceOptions orientation text textMode colorMode graphMode justifyMode wideLayout
      showPercentChange percentChangeColorMode`),
    fixed: { showPercentChange: false },
    custom: [],
  },
  bargauge: {
    options: words(`reduceOptions orientation text displayMode valueMode namePlacement showUnfilled sizing
      minVizWidth minVizHeight maxVizHeight legend`),
    fixed: { 'legend.showLegend': false },
    custom: [],
  },
  timeseries: {
    options: words('legend tooltip'),
    fixed: { 'legend.sortBy': undefined },
    custom: words(`drawStyle lineWidth lineStyle lineInterpolation fillOpacity fillBelowTo gradientMode showPoints
      pointSize spanNulls stacking transform thresholdsStyle barAlignment barWidthFactor hideFrom scaleDistribution
      axisPlacement axisLabel axisWidth axisSoftMin axisSoftMax axisGridShow axisCenteredZero axisColorMode
      axisBorderShow`),
  },
  table: {
    options: words('showHeader showTypeIcons sortBy cellHeight maxRowHeight enablePagination frameIndex'),
    fixed: { frameIndex: 0 },
    custom: words(`align width minWidth cellOptions wrapText wrapHeaderText inspect filterable footer tooltip
      hideFrom hideFrom.viz`),
  },
};

const panelKeys = words(`id type title description gridPos transparent datasource targets transformations fieldConfig
  options timeFrom hideTimeOverride interval maxDataPoints repeat repeatDirection maxPerRow collapsed panels`);
const targetKeys = words('refId expr instant range format legendFormat interval hide datasource editorMode');
const cellTypes = words('auto color-text color-background gauge image sparkline pill markdown data-links');

/** Names everything in a panel that is not implemented. */
export function unsupported(panel: Panel): string[] {
  const support = panelTypes[panel.type];
  if (!support) {
    return [`the panel type ${panel.type}`];
  }
  const transformations = (panel.transformations ?? []).map(({ id }) => id);
  return [
    ...beyond(panelKeys, Object.keys(panel), 'the panel setting'),
    ...(panel.type === 'row' && panel.repeat ? ['a repeated row'] : []),
    ...beyond(support.options, Object.keys(panel.options ?? {}), 'the option'),
    ...changedOptions(panel, support),
    ...beyond(standardTransformersRegistry.list().map(({ id }) => id), transformations, 'the transformation'),
    ...unsupportedInTargets(panel),
    ...unsupportedInFields(panel, support),
  ];
}

function beyond(known: string[], used: string[], what: string): string[] {
  return [...new Set(used)].filter((name) => !known.includes(name)).map((name) => `${what} ${name}`);
}

function changedOptions(panel: Panel, support: PanelSupport): string[] {
  return Object.entries(support.fixed ?? {}).flatMap(([path, only]) => {
    const value = path.split('.').reduce<unknown>((parent, key) => Object(parent)[key], panel.options);
    return value === undefined || value === only ? [] : [`the option ${path}: ${JSON.stringify(value)}`];
  });
}

function unsupportedInTargets({ targets = [] }: Panel): string[] {
  return [
    ...beyond(targetKeys, targets.flatMap((target) => Object.keys(target)), 'the query setting'),
    ...beyond(['time_series', 'table'], targets.flatMap((target) => target.format ?? []), 'the query format'),
    ...(targets.some((target) => target.instant && target.range) ? ['a query that is both instant and range'] : []),
  ];
}

function unsupportedInFields({ fieldConfig }: Panel, support: PanelSupport): string[] {
  const { custom = {}, ...standard } = fieldConfig?.defaults ?? {};
  const overrides = fieldConfig?.overrides ?? [];
  const properties = [
    ...Object.entries(standard).map(([id, value]) => ({ id, value })),
    ...Object.entries(custom).map(([id, value]) => ({ id: `custom.${id}`, value })),
    ...overrides.flatMap((override) => override.properties),
  ];
  const known = [...standardFieldOptions, ...support.custom.map((id) => `custom.${id}`)];
  const cells = properties.filter(({ id }) => id === 'custom.cellOptions').map(({ value }) => String(value?.type));
  return [
    ...beyond(known, properties.map(({ id }) => id), 'the field option'),
    ...beyond(cellTypes, cells, 'the cell type'),
    ...beyond(fieldMatchers.list().map(({ id }) => id), overrides.map(({ matcher }) => matcher.id), 'the matcher'),
  ];
}
