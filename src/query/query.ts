import type { DataQuery } from '@grafana/schema';

import type { List, Scalar } from '../loose';

export interface Filter {
  key?: string;
  operator?: string;
  values?: List;
  /** How Grafana's ad hoc filters spell one value. */
  value?: List;
}

/** Every edit spreads the query that it changes, so fields that are not listed here survive. */
export interface Query extends DataQuery {
  hpc?: List;
  jobIds?: List;
  metrics?: List;
  groupBy?: List;
  filters?: Filter[];
  step?: Scalar;
  timezone?: string;
  format?: string;
  sort?: List;
  limit?: Scalar;
}

export function valuesOf(filter: Filter): List | undefined {
  const { values, value } = filter;
  return values === undefined || values === null || (Array.isArray(values) && values.length === 0) ? value : values;
}
