import {
  applyFieldOverrides,
  cacheFieldDisplayNames,
  type DataContextScopedVar,
  type DataFrame,
  displayNameOverrideProcessor,
  FieldConfigOptionsRegistry,
  type FieldConfigPropertyItem,
  getFieldDisplayValuesProxy,
  type GrafanaTheme2,
  identityOverrideProcessor,
  type InterpolateFunction,
  type TimeRange,
} from '@grafana/data';

import { timezone } from '../request';
import { variables } from '../templateSrv';
import type { Panel } from './model';

const standard = 'displayName unit min max fieldMinMax decimals noValue links mappings thresholds color'.split(' ');

/** Grafana's panels declare their options. Here, whatever a panel sets is one. */
function registryOf({ fieldConfig: { defaults, overrides } }: Panel): FieldConfigOptionsRegistry {
  const custom = [
    ...Object.keys(defaults.custom ?? {}).map((path) => `custom.${path}`),
    ...overrides.flatMap(({ properties }) => properties.map(({ id }) => id)).filter((id) => id.startsWith('custom.')),
  ];
  const item = (id: string) => ({
    id,
    name: id,
    path: id.replace('custom.', ''),
    isCustom: custom.includes(id),
    process: id === 'displayName' ? displayNameOverrideProcessor : identityOverrideProcessor,
    settings: { expandTemplateVars: true },
    shouldApply: () => true,
  });
  return new FieldConfigOptionsRegistry(
    () => [...new Set([...standard, ...custom])].map(item) as unknown as FieldConfigPropertyItem[],
  );
}

function fromData(path: string[], { frame, field, rowIndex = 0 }: DataContextScopedVar['value']): unknown {
  const roots = {
    __value: { raw: field.values[rowIndex] },
    __field: { labels: field.labels },
    __data: { fields: getFieldDisplayValuesProxy({ frame, rowIndex }) },
  };
  return path.reduce<unknown>((found, key) => Object(found)[key], roots);
}

/** Stands in for Grafana's replacement of variables in links and names. */
export function replacer({ raw }: TimeRange): InterpolateFunction {
  return (text, scoped) =>
    text.replace(/\$\{([\w.]+)(?::(\w+))?\}/g, (spelled, name: string, format?: string) => {
      if (name === '__url_time_range') {
        return `from=${raw.from}&to=${raw.to}`;
      }
      if (format === 'queryparam') {
        return String(new URLSearchParams(variables.get(name)?.map((value) => [`var-${name}`, value])));
      }
      const value = scoped?.__dataContext && fromData(name.split('.'), scoped.__dataContext.value);
      return value === undefined ? spelled : (format === 'percentencode' ? encodeURIComponent : String)(String(value));
    });
}

/** Returns the frames as the panel's transformation, defaults and overrides leave them. */
export function configured(frames: DataFrame[], panel: Panel, range: TimeRange, theme: GrafanaTheme2): DataFrame[] {
  const excluded = panel.transformations?.[0].options.excludeByName ?? {};
  const shown = applyFieldOverrides({
    data: frames.map((frame) => ({ ...frame, fields: frame.fields.filter(({ name }) => !excluded[name]) })),
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry: registryOf(panel),
    replaceVariables: replacer(range),
    theme,
    timeZone: timezone,
  });
  cacheFieldDisplayNames(shown);
  return shown;
}
