import type { AdHocVariableFilter } from '@grafana/data';

import { unique } from '../loose';
import type { Query } from '../query/query';
import { type Dataset, findColumn, findDataset } from '../query/schema';

/** Adds the dashboard's filters. One on a column that only other datasets have is meant for other panels. */
export function withAdHocFilters(query: Query, filters: AdHocVariableFilter[], schema: Dataset[] = []): Query {
  const dataset = findDataset(schema, query.queryType);
  const added = filters
    .filter(({ key }) => findColumn(dataset, key) || !schema.some((other) => findColumn(other, key)))
    .map(({ key, operator, value, values }) => ({
      key,
      operator,
      values: operator.endsWith('|') && values ? values : [value],
    }));
  return added.length > 0 ? { ...query, filters: [...(query.filters ?? []), ...added] } : query;
}

/** Returns the datasets that a dashboard's panels use, or all if Grafana does not tell. */
export function adHocDatasets(schema: Dataset[], queries: Query[] = []): Dataset[] {
  const used = schema.filter((dataset) => queries.some((query) => findDataset(schema, query.queryType) === dataset));
  return used.length > 0 ? used : schema;
}

export function adHocKeys(datasets: Dataset[]): string[] {
  return unique(datasets.flatMap((dataset) => dataset.columns.map((column) => column.name)));
}
