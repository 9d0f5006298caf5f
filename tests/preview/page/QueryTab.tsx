import type { AdHocVariableFilter } from '@grafana/data';
import { Button, RadioButtonGroup, Stack } from '@grafana/ui';
import React, { type ReactElement, useRef } from 'react';
import { from, lastValueFrom } from 'rxjs';

import { remember } from './address';
import { AdHocFilter } from './AdHocFilter';
import { AnswerView } from './AnswerView';
import type { TabProps } from './App';
import { app, currentRange, rangeMinutes, requestFor } from './request';
import { useAnswer } from './useAnswer';

const ranges = [
  { value: 5, label: '5 min' },
  { value: 60, label: '1 h' },
  { value: 360, label: '6 h' },
];

export function QueryTab({ plugin, datasource }: TabProps): ReactElement {
  const filters = useRef<AdHocVariableFilter[]>([]);
  const { answer, busy, ...editing } = useAnswer('query', datasource.getDefaultQuery?.(app), (query) =>
    lastValueFrom(from(datasource.query({ ...requestFor(query), filters: filters.current }))),
  );
  const Editor = plugin.components.QueryEditor;
  return (
    <>
      <section aria-label="Editor">
        {Editor && <Editor {...editing} datasource={datasource} app={app} range={currentRange()} />}
      </section>
      <Stack wrap="wrap" justifyContent="space-between">
        <AdHocFilter
          datasource={datasource}
          onChange={(next) => {
            filters.current = next;
            editing.onRunQuery();
          }}
        />
        <Stack alignItems="center">
          <RadioButtonGroup
            aria-label="Time range"
            options={ranges}
            value={rangeMinutes()}
            onChange={(minutes) => {
              remember('minutes', String(minutes));
              editing.onRunQuery();
            }}
          />
          <Button variant="secondary" icon="sync" onClick={editing.onRunQuery}>
            Refresh
          </Button>
        </Stack>
      </Stack>
      <AnswerView answer={answer} busy={busy} />
    </>
  );
}
