import type { Option } from '../controls/options';
import { asList } from '../loose';
import type { Query } from './query';
import type { Column, Dataset, Measure } from './schema';

function describe({ name, help, unit, usage }: Measure & Pick<Column, 'usage'>): Option {
  return {
    value: name,
    description: [help, unit && `Unit: ${unit}.`, usage && 'Costs a further command.'].filter(Boolean).join(' '),
  };
}

export function columnOptions(dataset: Dataset | undefined): Option[] {
  return dataset?.columns.map(describe) ?? [];
}

/** Once rows are grouped, only aggregates make sense. */
export function metricOptions(dataset: Dataset | undefined, grouped: boolean): Option[] {
  if (!dataset || dataset.measures?.length) {
    return dataset?.measures?.map(describe) ?? [];
  }
  const aggregates = dataset.columns.flatMap((column) =>
    (column.aggregates ?? []).map((aggregate) =>
      describe({ ...column, name: `${aggregate}(${column.name})`, unit: aggregate === 'distinct' ? '' : column.unit }),
    ),
  );
  return [
    { value: 'count', description: 'The number of rows.' },
    ...(grouped ? [] : columnOptions(dataset)),
    ...aggregates,
  ];
}

export function sortOptions(dataset: Dataset | undefined, query: Query): Option[] {
  const [groupBy, metrics] = [asList(query.groupBy), asList(query.metrics)];
  const grouped = groupBy.length > 0 || metrics.some((metric) => /^count\b|\(/.test(metric));
  const names =
    grouped || dataset?.measures?.length
      ? [...(metrics.length > 0 || dataset?.measures?.length ? metrics : ['count']), ...groupBy]
      : (dataset?.columns.map((column) => column.name) ?? []);
  return names.flatMap((name) => [
    { value: `-${name}`, description: 'Largest first' },
    { value: name, description: 'Smallest first' },
  ]);
}
