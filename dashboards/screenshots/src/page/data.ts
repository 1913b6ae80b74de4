// A panel's data: its queries, then Grafana's own transformations and field overrides.
import {
  applyFieldOverrides,
  createTheme,
  dateTime,
  FieldColorModeId,
  FieldConfigOptionsRegistry,
  FieldType,
  getFieldMatcher,
  rangeUtil,
  standardTransformers,
  standardTransformersRegistry,
  ThresholdsMode,
  transformDataFrame,
  type DataFrame,
  type DataTransformerInfo,
  type Field,
  type FieldConfigSource,
  type InterpolateFunction,
  type TimeRange,
} from '@grafana/data';
import { lastValueFrom } from 'rxjs';
import type { OverrideUse, Panel } from '../model';
import { runTarget, type Span } from './prometheus';
import { panelTypes, standardFieldOptions } from './support';
import { interpolate, interpolateQuery, single, type Scope } from './variables';

export const theme = createTheme({ colors: { mode: 'dark' } });

const scrapeInterval = 60;
const usualDataPoints = 500;
const nothing = () => null;

// Grafana's server fills this registry, and an unknown transformation is skipped without a word.
standardTransformersRegistry.setInit(() => {
  const all = Object.values(standardTransformers) as DataTransformerInfo[];
  return [...new Map(all.map((info) => [info.id, info])).values()].map((info) => ({
    id: info.id,
    name: info.name,
    transformation: async () => info,
    editor: nothing,
    imageDark: '',
    imageLight: '',
  }));
});

export interface PanelData {
  frames: DataFrame[];
  fieldConfig: FieldConfigSource;
  timeRange: TimeRange;
  replaceVariables: InterpolateFunction;
  overrides: OverrideUse[];
}

/** The span of a range such as now-6h, which ends at now. */
export function spanOf(from: string, now: number, dataPoints = usualDataPoints, leastStep?: string): Span {
  const length = rangeUtil.intervalToSeconds(from.replace('now-', ''));
  const step = rangeUtil.roundInterval((1000 * length) / dataPoints) / 1000;
  const least = leastStep ? rangeUtil.intervalToSeconds(leastStep) : scrapeInterval;
  return { start: now - length, end: now, step: Math.max(step, least) };
}

export function timeVariables({ start, end, step }: Span): Scope {
  return {
    __range: single(`${end - start}s`),
    __range_s: single(`${end - start}`),
    __interval: single(`${step}s`),
    __rate_interval: single(`${Math.max(step + scrapeInterval, 4 * scrapeInterval)}s`),
  };
}

export async function loadPanel(panel: Panel, scope: Scope, dashboardFrom: string, now: number): Promise<PanelData> {
  const from = panel.timeFrom ?? dashboardFrom;
  const targets = (panel.targets ?? []).filter((target) => !target.hide);
  const results = await Promise.all(
    targets.map((target) => {
      const span = spanOf(from, now, panel.maxDataPoints, target.interval || panel.interval);
      const expr = interpolateQuery(target.expr, { ...scope, ...timeVariables(span) });
      const legendFormat = interpolate(target.legendFormat ?? '', scope);
      return runTarget({ ...target, expr, legendFormat }, span, targets.length === 1);
    }),
  );
  const replaceVariables = (text: string) => interpolate(text, scope);
  const context = { interpolate: replaceVariables };
  const data = await lastValueFrom(transformDataFrame(panel.transformations ?? [], results.flat(), context));

  const fieldConfig = fieldConfigOf(panel);
  const fieldConfigRegistry = fieldOptionsOf(panel.type);
  const frames = applyFieldOverrides({ data, fieldConfig, fieldConfigRegistry, replaceVariables, theme });
  const range = { from: dateTime(spanOf(from, now).start * 1000), to: dateTime(now * 1000) };
  // An override sees a field under the name that the query gave it, or that an earlier override did.
  const overrides = fieldConfig.overrides.map(({ matcher }) => ({
    panelId: panel.id,
    panel: panel.title ?? '',
    matcher: `${matcher.id} ${JSON.stringify(matcher.options)}`,
    matched: [data, frames].some((all) =>
      all.some((frame) => frame.fields.some((field) => getFieldMatcher(matcher)(field, frame, all))),
    ),
  }));
  return { frames, fieldConfig, replaceVariables, overrides, timeRange: { ...range, raw: range } };
}

/** The panel's field settings over the defaults of its type. */
function fieldConfigOf(panel: Panel): FieldConfigSource {
  const { defaults = {}, overrides = [] } = structuredClone(panel.fieldConfig) ?? {};
  const isGraph = panel.type === 'timeseries';
  defaults.color ??= { mode: isGraph ? FieldColorModeId.PaletteClassic : FieldColorModeId.Thresholds };
  defaults.thresholds ??= {
    mode: ThresholdsMode.Absolute,
    steps: [
      { value: -Infinity, color: 'green' },
      { value: 80, color: 'red' },
    ],
  };
  if (isGraph) {
    defaults.custom = { drawStyle: 'line', lineWidth: 1, fillOpacity: 0, showPoints: 'auto', ...defaults.custom };
  }
  const overridden = overrides.flatMap(({ properties }) => properties).filter(({ id }) => id === 'thresholds');
  for (const thresholds of [defaults.thresholds, ...overridden.map(({ value }) => value)]) {
    // JSON has no -Infinity, so a dashboard holds null.
    thresholds.steps[0].value = -Infinity;
  }
  return { defaults, overrides };
}

function fieldOptionsOf(panelType: string): FieldConfigOptionsRegistry {
  const forNumbers = ['min', 'max', 'decimals', 'fieldMinMax'];
  const option = (path: string, isCustom: boolean) => ({
    id: isCustom ? `custom.${path}` : path,
    name: path,
    path,
    isCustom,
    editor: nothing,
    override: nothing,
    process: (value: unknown) => value,
    shouldApply: (field: Field) => !forNumbers.includes(path) || field.type === FieldType.number,
  });
  return new FieldConfigOptionsRegistry(() => [
    ...standardFieldOptions.map((path) => option(path, false)),
    ...panelTypes[panelType].custom.map((path) => option(path, true)),
  ]);
}
