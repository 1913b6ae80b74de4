// Stands in for Grafana's Prometheus data source: runs queries, and shapes their results as data frames.
import { createDataFrame, FieldType, type DataFrame } from '@grafana/data';
import type { Target } from '../model';

type Labels = Record<string, string>;
type Sample = [seconds: number, value: string];
interface Series {
  metric: Labels;
  value?: Sample;
  values?: Sample[];
}
type Result = { resultType: 'scalar'; result: Sample } | { resultType: 'vector' | 'matrix'; result: Series[] };

/** A time range and its step, in seconds. */
export interface Span {
  start: number;
  end: number;
  step: number;
}

// Every width, and the picture with its rows expanded, asks the same questions.
const answers = new Map<string, Promise<unknown>>();

function ask<Data>(route: string, parameters: Record<string, string | number>): Promise<Data> {
  const body = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  const key = `${route}?${body}`;
  if (!answers.has(key)) {
    answers.set(key, post(route, body));
  }
  return answers.get(key) as Promise<Data>;
}

async function post(route: string, body: URLSearchParams): Promise<unknown> {
  const response = await fetch(`/api/v1/${route}`, { method: 'POST', body });
  const reply: { status: string; error?: string; data: unknown } = await response.json();
  if (reply.status !== 'success') {
    throw new Error(reply.error);
  }
  return reply.data;
}

export async function labelValues(selector: string, label: string, { start, end }: Span): Promise<string[]> {
  const series = await ask<Labels[]>('series', { 'match[]': selector, start, end });
  return series.map((labels) => labels[label]).filter(Boolean);
}

/** The lines of a query_result variable. */
export async function queryResult(query: string, { end }: Span): Promise<string[]> {
  const series = seriesOf(await ask<Result>('query', { query, time: end }));
  return series.map((one) => `${seriesName(one.metric)} ${samplesOf(one)[0][1]} ${end * 1000}`);
}

export async function runTarget(target: Target, span: Span, isOnlyTarget: boolean): Promise<DataFrame[]> {
  const align = (seconds: number) => Math.floor(seconds / span.step) * span.step;
  const range = { start: align(span.start), end: align(span.end), step: span.step };
  const result = target.instant
    ? await ask<Result>('query', { query: target.expr, time: span.end })
    : await ask<Result>('query_range', { query: target.expr, ...range });
  const series = seriesOf(result);
  if (target.format === 'table' && (series.length > 0 || !isOnlyTarget)) {
    return [tableFrame(target, series, isOnlyTarget ? 'Value' : `Value #${target.refId}`)];
  }
  if (series.length === 0) {
    return [createDataFrame({ refId: target.refId, fields: [] })];
  }
  return series.map((one) => seriesFrame(target, one, span.step));
}

function seriesOf(data: Result): Series[] {
  return data.resultType === 'scalar' ? [{ metric: {}, value: data.result }] : data.result;
}

function samplesOf(series: Series): Sample[] {
  return series.value ? [series.value] : (series.values ?? []);
}

function numberOf([, value]: Sample): number {
  return Number(value.replace('Inf', 'Infinity'));
}

function seriesName({ __name__: name = '', ...labels }: Labels): string {
  const pairs = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return `${name}{${pairs.join(', ')}}`;
}

function tableFrame({ refId }: Target, series: Series[], valueName: string): DataFrame {
  const rows = series.flatMap((one) => samplesOf(one).map((sample) => ({ labels: one.metric, sample })));
  const labelNames = [...new Set(series.flatMap((one) => Object.keys(one.metric).toSorted()))];
  return createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: FieldType.time, values: rows.map((row) => row.sample[0] * 1000) },
      ...labelNames.map((name) => ({
        name,
        type: FieldType.string,
        config: { filterable: true },
        values: rows.map((row) => row.labels[name] ?? ''),
      })),
      { name: valueName, type: FieldType.number, values: rows.map((row) => numberOf(row.sample)) },
    ],
  });
}

function seriesFrame({ refId, legendFormat, expr }: Target, series: Series, step: number): DataFrame {
  const samples = samplesOf(series);
  let name = Object.keys(series.metric).length > 0 ? seriesName(series.metric) : expr;
  if (legendFormat && legendFormat !== '__auto') {
    name = legendFormat.replace(/\{\{\s*(.+?)\s*\}\}/g, (_, label: string) => series.metric[label] ?? '');
  }
  return createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: FieldType.time, config: { interval: step * 1000 }, values: samples.map(([t]) => t * 1000) },
      {
        name: series.metric['__name__'] ?? 'Value',
        type: FieldType.number,
        labels: series.metric,
        config: { displayNameFromDS: name },
        values: samples.map(numberOf),
      },
    ],
  });
}
