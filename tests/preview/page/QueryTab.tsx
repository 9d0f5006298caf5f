import type { AdHocVariableFilter } from '@grafana/data';
import { Button, Stack, Text } from '@grafana/ui';
import React, { type ReactElement, useRef } from 'react';
import { from, lastValueFrom } from 'rxjs';

import { AdHocFilter } from './AdHocFilter';
import { AnswerView } from './AnswerView';
import type { TabProps } from './App';
import { app, currentRange, rangeMinutes, requestFor } from './request';
import { useAnswer } from './useAnswer';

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
          <Text color="secondary">Last {rangeMinutes} minutes</Text>
          <Button variant="secondary" icon="sync" onClick={editing.onRunQuery}>
            Refresh
          </Button>
        </Stack>
      </Stack>
      <AnswerView answer={answer} busy={busy} />
    </>
  );
}
