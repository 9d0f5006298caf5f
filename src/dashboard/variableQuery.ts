import type { Query } from '../query/query';

/** Grafana starts a variable with a blank text or a bare refId. It then lists the clusters, even those that are down. */
export function variableQuery(saved: Query | string | undefined): Query {
  const query = typeof saved === 'object' ? saved : undefined;
  const blank = Object.keys(query ?? {}).every((key) => key === 'refId' || key === 'datasource');
  return { ...(blank && { queryType: 'scheduler', groupBy: ['hpc'] }), ...query, refId: query?.refId || 'variable' };
}
