import {
  type AnnotationEvent,
  type AnnotationSupport,
  type DataFrame,
  type Field,
  FieldType,
  formattedValueToString,
  getValueFormat,
  textUtil,
} from '@grafana/data';
import { map, of } from 'rxjs';

import type { Query } from '../query/query';
import { AnnotationEditor } from './AnnotationEditor';

const jobStarts = { queryType: 'jobs', metrics: ['start_time', 'name', 'user', 'state'] };

export const annotationSupport: AnnotationSupport<Query> = {
  QueryEditor: AnnotationEditor,
  getDefaultQuery: () => jobStarts,
  // An annotation that was saved without an edit has no query of its own.
  prepareQuery: ({ target }) => ({ refId: 'annotation', ...(target ?? jobStarts), format: 'table' }),
  processEvents: (_, frames) => of(frames).pipe(map((all) => all.flatMap(toEvents))),
};

/** The first time column places an event. If there are just two, the second ends it. */
function toEvents(frame: DataFrame): AnnotationEvent[] {
  const times = frame.fields.filter((field): field is Field<number | null> => field.type === FieldType.time);
  const details = frame.fields.filter((field): field is Field<string | number | null> => field.type !== FieldType.time);
  const [start, end] = times;
  if (!start) {
    throw new Error('An annotation needs a time: add a column such as start_time to Metrics.');
  }
  return start.values.flatMap((time, row) => {
    if (time === null) {
      return [];
    }
    const timeEnd = (times.length === 2 ? end?.values[row] : undefined) ?? undefined;
    // Grafana shows the text as HTML, and anyone on the cluster can name a job.
    const text = textUtil.escapeHtml(details.flatMap((field) => describe(field, row)).join(', '));
    return [{ time, timeEnd, isRegion: timeEnd !== undefined, text }];
  });
}

function describe(field: Field<string | number | null>, row: number): string[] {
  const value = field.values[row] ?? null;
  if (value === null) {
    return [];
  }
  const shown =
    typeof value === 'number' ? formattedValueToString(getValueFormat(field.config.unit ?? 'none')(value)) : value;
  return [`${field.name}: ${shown}`];
}
