// Stands in for Grafana's template variables.
import { escapeRegex, stringToJsRegex } from '@grafana/data';
import type { Variable } from '../model';
import { labelValues, queryResult, type Span } from './prometheus';

const ALL = '$__all';
const alphabetical = 1;

export interface Selection {
  /** The chosen values, or with All every option. */
  values: string[];
  text: string;
  /** The custom value of All, while All is chosen. No format changes it. */
  allValue?: string;
  multi?: boolean;
}

export type Scope = Record<string, Selection>;

export class NotImplemented extends Error {}

export function single(value: string): Selection {
  return { values: [value], text: value };
}

/** Leaves unknown names as they are, as Grafana does: $1 belongs to label_replace. */
export function interpolate(text: string, scope: Scope, usualFormat = 'glob'): string {
  return text.replace(/\$\{(\w+)(?::(\w+))?\}|\$(\w+)/g, (whole, braced?: string, format?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    return Object.hasOwn(scope, name) ? formatted(name, scope[name], format ?? usualFormat) : whole;
  });
}

export function interpolateQuery(query: string, scope: Scope): string {
  return interpolate(query, scope, 'prometheus');
}

function formatted(name: string, { values, text, allValue, multi }: Selection, format: string): string {
  if (format === 'text') {
    return text;
  }
  if (format === 'queryparam') {
    return values.map((value) => `var-${name}=${encodeURIComponent(value)}`).join('&');
  }
  if (allValue) {
    return allValue;
  }
  const either = (parts: string[]) => (parts.length > 1 ? `(${parts.join('|')})` : parts.join(''));
  switch (format) {
    case 'raw':
    case 'csv':
      return values.join(',');
    case 'pipe':
      return values.join('|');
    case 'percentencode':
      return encodeURIComponent(values.join(','));
    case 'glob':
      return values.length > 1 ? `{${values.join(',')}}` : values.join('');
    case 'regex':
      return either(values.map(escapeRegex));
    case 'prometheus':
      return either(multi ? values.map(escapeRegex) : values).replaceAll('\\', '\\\\');
    default:
      throw new NotImplemented(`the variable format ${format}`);
  }
}

/** Selects what was chosen, or else the saved value, or else the first option. */
export async function select(
  variable: Variable,
  chosen: string[] | undefined,
  scope: Scope,
  span: Span,
): Promise<Selection> {
  const options = await optionsOf(variable, scope, span);
  const offered = variable.includeAll ? [ALL, ...options] : options;
  const saved = [variable.current?.value ?? []].flat().filter((value) => offered.includes(value));
  const values = chosen ?? (saved.length > 0 ? saved : [offered[0] ?? '']);
  const multi = variable.multi || variable.includeAll;
  if (values.includes(ALL)) {
    return { values: options, text: 'All', allValue: variable.allValue, multi };
  }
  return { values, text: values.join(' + '), multi };
}

async function optionsOf(variable: Variable, scope: Scope, span: Span): Promise<string[]> {
  const query = variable.query ?? '';
  switch (variable.type) {
    case 'datasource':
      return ['Prometheus'];
    case 'constant':
    case 'textbox':
      return [query];
    case 'custom':
      if (query.includes(' : ')) {
        throw new NotImplemented('a custom variable with "text : value" options');
      }
      return query.split(',').map((option) => option.trim());
    case 'query':
      return refine(variable, await runVariableQuery(interpolateQuery(query, scope), span));
    default:
      throw new NotImplemented(`the variable type ${variable.type}`);
  }
}

function runVariableQuery(query: string, span: Span): Promise<string[]> {
  const labels = query.match(/^label_values\((.+),\s*(\w+)\)$/s);
  if (labels) {
    return labelValues(labels[1], labels[2], span);
  }
  const result = query.match(/^query_result\((.+)\)$/s);
  if (result) {
    return queryResult(result[1], span);
  }
  throw new NotImplemented(`the variable query ${query}`);
}

function refine({ regex, sort }: Variable, lines: string[]): string[] {
  if (sort && sort !== alphabetical) {
    throw new NotImplemented(`the variable sort ${sort}`);
  }
  const pattern = stringToJsRegex(regex || '.*');
  const options = lines.flatMap((line) => {
    const match = line.match(pattern);
    return match ? [match[1] ?? line] : [];
  });
  const distinct = [...new Set(options)];
  return sort ? distinct.toSorted() : distinct;
}
