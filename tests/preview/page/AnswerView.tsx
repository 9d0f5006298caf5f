import { applyFieldOverrides, type DataFrame, FieldColorModeId, type TimeRange } from '@grafana/data';
import { LegendDisplayMode } from '@grafana/schema';
import { Alert, Table, Text, TimeSeries, useTheme2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';

import { timezone } from './request';
import type { Answer } from './useAnswer';
import { useWidth } from './useWidth';

const height = 380;

export function AnswerView({ answer, busy }: { answer?: Answer; busy: boolean }): ReactElement {
  const [box, width] = useWidth();
  return (
    <section ref={box} aria-label="Answer" aria-busy={busy}>
      {answer?.error && (
        <Alert severity="error" title="The query failed">
          {answer.error}
        </Alert>
      )}
      {answer?.frames[0]?.meta?.notices?.map(({ severity, text }) => (
        <Alert key={text} severity={severity} title={text} />
      ))}
      {answer && !answer.error && width > 0 && <Frames frames={answer.frames} range={answer.range} width={width} />}
    </section>
  );
}

function Frames({ frames, range, width }: { frames: DataFrame[]; range: TimeRange; width: number }): ReactElement {
  const theme = useTheme2();
  if (!frames.some((frame) => frame.length > 0)) {
    return <Text color="secondary">No data</Text>;
  }
  const graph = frames[0].meta?.type?.startsWith('timeseries');
  const shown = applyFieldOverrides({
    data: frames,
    fieldConfig: { defaults: {}, overrides: [] },
    replaceVariables: (text) => text,
    theme,
    timeZone: timezone,
  });
  for (const field of shown.flatMap((frame) => frame.fields)) {
    field.config.custom = graph
      ? { drawStyle: 'line', lineWidth: 2, showPoints: 'auto', pointSize: 6, axisSoftMin: 0 }
      : { width: field.type === 'time' ? 190 : undefined, minWidth: 130, align: 'left' };
    field.config.color = { mode: FieldColorModeId.PaletteClassic };
  }
  if (!graph) {
    return <Table data={shown[0]} width={width} height={height} />;
  }
  const legend = { showLegend: true, displayMode: LegendDisplayMode.List, placement: 'bottom' as const, calcs: [] };
  // A new key has the plot set up again for other series.
  return (
    <TimeSeries
      key={range.to.valueOf()}
      frames={shown}
      timeRange={range}
      timeZone={timezone}
      width={width}
      height={height}
      legend={legend}
    />
  );
}
