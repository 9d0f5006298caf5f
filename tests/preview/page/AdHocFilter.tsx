import type { AdHocVariableFilter, DataSourceApi, MetricFindValue } from '@grafana/data';
import { Combobox, type ComboboxOption, InlineField, Stack } from '@grafana/ui';
import React, { type ReactElement, useState } from 'react';

import { currentRange } from './request';

interface Props {
  datasource: DataSourceApi;
  onChange: (filters: AdHocVariableFilter[]) => void;
}

async function matching(found: Promise<unknown> | undefined, typed: string): Promise<ComboboxOption[]> {
  return ((await found) as MetricFindValue[])
    .filter(({ text }) => text.includes(typed))
    .map(({ text }) => ({ value: text }));
}

/** Stands in for the filter at the top of a dashboard. */
export function AdHocFilter({ datasource, onChange }: Props): ReactElement {
  const [{ key, value }, setFilter] = useState({ key: '', value: '' });
  const change = (next: { key: string; value: string }): void => {
    setFilter(next);
    onChange(next.value ? [{ ...next, operator: '=' }] : []);
  };
  return (
    <Stack wrap="wrap" gap={0}>
      <InlineField label="Ad hoc filter">
        <Combobox
          id="ad-hoc-key"
          width={22}
          isClearable
          placeholder="Column"
          value={key || null}
          options={(typed) => matching(datasource.getTagKeys?.({ filters: [] }), typed)}
          onChange={(option) => change({ key: option?.value ?? '', value: '' })}
        />
      </InlineField>
      {key && (
        <InlineField label="equals">
          <Combobox
            key={key}
            id="ad-hoc-value"
            width={22}
            value={value || null}
            options={(typed) =>
              matching(datasource.getTagValues?.({ key, filters: [], timeRange: currentRange() }), typed)
            }
            onChange={(option) => change({ key, value: option.value })}
          />
        </InlineField>
      )}
    </Stack>
  );
}
