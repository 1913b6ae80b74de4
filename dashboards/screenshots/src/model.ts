// The part of Grafana's dashboard model that is drawn, and what Node and the page say to each other.
import type { DataTransformerConfig, FieldConfigSource } from '@grafana/data';

export interface Dashboard {
  title: string;
  time: { from: string; to: string };
  templating?: { list?: Variable[] };
  links?: { title: string }[];
  panels: Panel[];
}

export interface Variable {
  name: string;
  type: string;
  label?: string;
  hide?: number;
  query?: string;
  regex?: string;
  sort?: number;
  multi?: boolean;
  includeAll?: boolean;
  allValue?: string;
  current?: { value?: string | string[] };
}

export interface Panel {
  id: number;
  type: string;
  title?: string;
  description?: string;
  gridPos: { x: number; y: number; w: number; h: number };
  transparent?: boolean;
  targets?: Target[];
  transformations?: DataTransformerConfig[];
  fieldConfig?: FieldConfigSource;
  options?: object;
  timeFrom?: string;
  interval?: string;
  maxDataPoints?: number;
  repeat?: string;
  repeatDirection?: 'h' | 'v';
  maxPerRow?: number;
  /** A row holds its panels only while it is collapsed. */
  collapsed?: boolean;
  panels?: Panel[];
}

export interface Target {
  refId: string;
  expr: string;
  instant?: boolean;
  range?: boolean;
  format?: string;
  legendFormat?: string;
  interval?: string;
  hide?: boolean;
}

export interface DrawRequest {
  dashboard: Dashboard;
  /** Values for variables, as var-NAME gives them in a URL. */
  choices: Record<string, string[]>;
  /** The end of the time range, in seconds. */
  now: number;
  expandRows: boolean;
}

export type FindingKind =
  | 'clipped'
  | 'overlap'
  | 'sideways'
  | 'small text'
  | 'unmatched override'
  | 'query error'
  | 'not implemented'
  | 'broken';

export interface Finding {
  kind: FindingKind;
  panel: string;
  detail: string;
}

/** Whether an override found a field. One cluster may lack a series that another has, so Node judges them together. */
export interface OverrideUse {
  panelId: number;
  panel: string;
  matcher: string;
  matched: boolean;
}

export interface Drawing {
  findings: Finding[];
  overrides: OverrideUse[];
  /** What is worth a look but is no fault, such as a table that scrolls down. */
  notes: string[];
}

declare global {
  interface Window {
    draw(request: DrawRequest): Promise<Drawing>;
  }
}
