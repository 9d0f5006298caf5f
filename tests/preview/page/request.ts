import { CoreApp, type DataQueryRequest, dateTime, type TimeRange } from '@grafana/data';
import type { DataQuery } from '@grafana/schema';

import { parameters } from './address';

export const timezone = parameters.get('timezone') ?? 'browser';
export const app = (parameters.get('app') ?? CoreApp.PanelEditor) as CoreApp;

/** The lab has only just started, so the range is short at first. */
export const rangeMinutes = (): number => Number(parameters.get('minutes')) || 5;

export function currentRange(): TimeRange {
  return {
    from: dateTime().subtract(rangeMinutes(), 'minutes'),
    to: dateTime(),
    raw: { from: `now-${rangeMinutes()}m`, to: 'now' },
  };
}

export function requestFor(query: DataQuery): DataQueryRequest {
  return {
    targets: [query],
    range: currentRange(),
    app,
    timezone,
    requestId: 'preview',
    interval: `${rangeMinutes()}s`,
    intervalMs: rangeMinutes() * 1000,
    maxDataPoints: 500,
    scopedVars: {},
    startTime: Date.now(),
  };
}
