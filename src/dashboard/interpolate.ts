import { asList, type List } from '../loose';
import { type Filter, type Query, valuesOf } from '../query/query';

/** Grafana's replacement of variables, which passes each one's value through `format`. */
export type Replace = (text: string, format: (value: unknown) => string) => string;

/** Stands in for a variable's value. Nobody can type it. */
const marker = /\0(\d+)\0/;

/**
 * Returns one entry for each value of the variables in `text`, or each combination if it has several. The values are
 * never joined and split again, since they may hold commas.
 */
function expand(text: string, replace: Replace, escape = (value: string) => value): string[] {
  const variables: string[][] = [];
  const marked = replace(text, (value) => {
    const values = Array.isArray(value) ? asList(value as List).map(escape) : asList(value as List);
    // A variable with no value must not leave an empty list, which would mean "everything".
    return `\0${variables.push(values.length > 0 ? values : ['']) - 1}\0`;
  });
  return marked.split(marker).reduce(
    (entries, part, index) => {
      const endings = index % 2 === 0 ? [part] : (variables[Number(part)] ?? ['']);
      return entries.flatMap((entry) => endings.map((ending) => entry + ending));
    },
    [''],
  );
}

function escapePattern(value: string): string {
  return value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function interpolate(query: Query, replace: Replace): Query {
  const list = (value: List | undefined, escape?: (value: string) => string): string[] =>
    asList(value).flatMap((entry) => expand(entry, replace, escape));
  const text = <T>(value: T): T | string => (typeof value === 'string' ? expand(value, replace).join(',') : value);
  const filter = (saved: Filter): Filter => {
    const operator = text(saved.operator);
    // Values that were picked from a list are meant literally. A text box may hold a pattern.
    const values = list(valuesOf(saved), operator?.includes('~') ? escapePattern : undefined);
    return { ...saved, key: text(saved.key), operator, values, value: undefined };
  };
  return {
    ...query,
    queryType: text(query.queryType),
    hpc: list(query.hpc),
    jobIds: list(query.jobIds),
    metrics: list(query.metrics),
    groupBy: list(query.groupBy),
    filters: query.filters?.map(filter),
    step: text(query.step),
    timezone: text(query.timezone),
    format: text(query.format),
    sort: list(query.sort),
    limit: text(query.limit),
  };
}
