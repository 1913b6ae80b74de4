// The thin layer that Grafana's panel plugins put between a panel's options and @grafana/ui.
import {
  cacheFieldDisplayNames,
  getDisplayValueAlignmentFactors,
  getFieldDisplayValues,
  renderTextPanelMarkdown,
  VizOrientation,
  type FieldDisplay,
  type ReduceDataOptions,
} from '@grafana/data';
import type { TableCellHeight, TableSortByFieldState, VizLegendOptions } from '@grafana/schema';
import { BarGauge, BigValue, BigValueTextMode, TimeSeries, VizRepeater } from '@grafana/ui';
import { TableNG } from '@grafana/ui/unstable';
import type { ComponentProps, ComponentType } from 'react';
import { theme, type PanelData } from './data';

interface Props<Options> {
  title: string;
  options: Options;
  data: PanelData;
  width: number;
  height: number;
}

interface ReducedOptions {
  reduceOptions?: ReduceDataOptions;
  orientation?: VizOrientation;
}

function reduced({ frames, fieldConfig, replaceVariables }: PanelData, options: ReducedOptions, sparkline: boolean) {
  const reduceOptions = options.reduceOptions ?? { calcs: ['lastNotNull'] };
  return getFieldDisplayValues({ data: frames, reduceOptions, fieldConfig, replaceVariables, theme, sparkline });
}

type StatOptions = ReducedOptions &
  Pick<ComponentProps<typeof BigValue>, 'text' | 'textMode' | 'colorMode' | 'graphMode' | 'justifyMode'> & {
    wideLayout?: boolean;
  };

function Stat({ title, options, data, width, height }: Props<StatOptions>) {
  const isAuto = (options.textMode ?? BigValueTextMode.Auto) === BigValueTextMode.Auto;
  const needsName = isAuto && (data.fieldConfig.defaults.displayName || !title);
  const withRange = (value: FieldDisplay) => value.sparkline && { ...value.sparkline, timeRange: data.timeRange };
  return (
    <VizRepeater
      getValues={() => reduced(data, options, options.graphMode !== 'none')}
      getAlignmentFactors={getDisplayValueAlignmentFactors}
      width={width}
      height={height}
      source={data}
      renderCounter={0}
      autoGrid
      orientation={options.orientation ?? VizOrientation.Auto}
      renderValue={(item) => (
        <BigValue
          value={item.value.display}
          sparkline={withRange(item.value)}
          count={item.count}
          alignmentFactors={item.alignmentFactors}
          width={item.width}
          height={item.height}
          theme={theme}
          text={options.text}
          textMode={needsName ? BigValueTextMode.ValueAndName : options.textMode}
          colorMode={options.colorMode}
          graphMode={options.graphMode}
          justifyMode={options.justifyMode}
          disableWideLayout={options.wideLayout === false}
        />
      )}
    />
  );
}

type BarGaugeProps = ComponentProps<typeof BarGauge>;
type BarsOptions = ReducedOptions &
  Pick<BarGaugeProps, 'text' | 'displayMode' | 'showUnfilled' | 'namePlacement'> & {
    valueMode?: BarGaugeProps['valueDisplayMode'];
    sizing?: 'auto' | 'manual';
    minVizWidth?: number;
    minVizHeight?: number;
    maxVizHeight?: number;
  };

function Bars({ options, data, width, height }: Props<BarsOptions>) {
  const sizes = { minVizWidth: 8, minVizHeight: 16, maxVizHeight: 300, ...(options.sizing === 'manual' && options) };
  const itemSpacing = options.displayMode === 'lcd' ? 2 : 10;
  const values = reduced(data, options, false);
  if (values.length === 1 && !data.fieldConfig.defaults.displayName) {
    values[0].display.title = undefined;
  }
  return (
    <VizRepeater
      getValues={() => values}
      getAlignmentFactors={getDisplayValueAlignmentFactors}
      width={width}
      height={height}
      source={data}
      renderCounter={0}
      itemSpacing={itemSpacing}
      orientation={options.orientation ?? VizOrientation.Auto}
      minVizWidth={sizes.minVizWidth}
      minVizHeight={sizes.minVizHeight}
      maxVizHeight={sizes.maxVizHeight}
      renderValue={({ value, ...item }) => (
        <BarGauge
          value={value.display}
          field={value.field}
          display={value.colIndex === undefined ? undefined : value.view?.getFieldDisplayProcessor(value.colIndex)}
          width={item.width}
          height={item.height}
          orientation={item.orientation}
          alignmentFactors={item.alignmentFactors}
          theme={theme}
          itemSpacing={itemSpacing}
          text={options.text}
          displayMode={options.displayMode}
          showUnfilled={options.showUnfilled}
          valueDisplayMode={options.valueMode}
          namePlacement={options.namePlacement}
        />
      )}
    />
  );
}

function NoData({ data, height }: { data: PanelData; height: number }) {
  const style = { display: 'grid', placeItems: 'center', height, textAlign: 'center' } as const;
  return (
    <div style={{ ...style, color: theme.colors.text.secondary, fontSize: theme.typography.size.lg }}>
      {data.fieldConfig.defaults.noValue ?? 'No data'}
    </div>
  );
}

function Graph({ options, data, width, height }: Props<{ legend: VizLegendOptions }>) {
  const frames = data.frames.filter((frame) => frame.length > 0);
  if (frames.length === 0) {
    return <NoData data={data} height={height} />;
  }
  return (
    <TimeSeries
      frames={frames}
      structureRev={1}
      width={width}
      height={height}
      timeRange={data.timeRange}
      timeZone="utc"
      legend={options.legend}
      options={options}
    />
  );
}

interface TableOptions {
  showHeader?: boolean;
  showTypeIcons?: boolean;
  sortBy?: TableSortByFieldState[];
  cellHeight?: TableCellHeight;
  maxRowHeight?: number;
  enablePagination?: boolean;
}

function Table({ options, data, width, height }: Props<TableOptions>) {
  if (!data.frames.some((frame) => frame.length > 0)) {
    return <NoData data={data} height={height} />;
  }
  if (data.frames.length > 1) {
    throw new Error(`the table has ${data.frames.length} frames, and shows one at a time: merge or join them`);
  }
  cacheFieldDisplayNames(data.frames);
  return (
    <TableNG
      data={data.frames[0]}
      width={width}
      height={height}
      fieldConfig={data.fieldConfig}
      timeRange={data.timeRange}
      noHeader={options.showHeader === false}
      showTypeIcons={options.showTypeIcons}
      sortBy={options.sortBy}
      cellHeight={options.cellHeight}
      maxRowHeight={options.maxRowHeight}
      enablePagination={options.enablePagination}
      // So that the rows further down are checked too.
      enableVirtualization={false}
    />
  );
}

function Text({ options, data, height }: Props<{ content?: string }>) {
  const html = renderTextPanelMarkdown(data.replaceVariables(options.content ?? ''));
  const style = { height, overflow: 'auto' };
  return <div className="markdown-html" style={style} dangerouslySetInnerHTML={{ __html: html }} />;
}

/** Options come from JSON, and support.ts has checked their names. */
export const bodies = { stat: Stat, bargauge: Bars, timeseries: Graph, table: Table, text: Text } as unknown as Record<
  string,
  ComponentType<Props<object>>
>;
