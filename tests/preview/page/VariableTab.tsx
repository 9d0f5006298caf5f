import type { CustomVariableSupport, DataSourceApi } from '@grafana/data';
import React, { type ReactElement } from 'react';
import { lastValueFrom } from 'rxjs';

import { AnswerView } from './AnswerView';
import type { TabProps } from './App';
import { requestFor } from './request';
import { useAnswer } from './useAnswer';
import { useRunOnce } from './useRunOnce';

export function VariableTab({ datasource }: TabProps): ReactElement {
  const support = datasource.variables as CustomVariableSupport<DataSourceApi>;
  const { answer, busy, ...editing } = useAnswer('variable', undefined, (query) =>
    lastValueFrom(support.query(requestFor(query))),
  );
  useRunOnce(editing.onRunQuery);
  return (
    <>
      <section aria-label="Editor">
        <support.editor {...editing} datasource={datasource} />
      </section>
      <AnswerView answer={answer} busy={busy} />
    </>
  );
}
