import type { DataSourceSettings } from '@grafana/data';
import { Alert, Button } from '@grafana/ui';
import React, { type FormEvent, type ReactElement, useState } from 'react';

import type { TabProps } from './App';
import { messageOf } from './backendSrv';

export function SettingsTab({ plugin, settings, save }: TabProps): ReactElement {
  const [options, setOptions] = useState<DataSourceSettings>(settings);
  const [result, setResult] = useState<{ severity: 'success' | 'error'; message: string }>();

  async function saveAndTest(event: FormEvent): Promise<void> {
    event.preventDefault();
    setResult(undefined);
    try {
      const saved = await save(options);
      setOptions(saved.settings);
      setResult({ severity: 'success', message: (await saved.datasource.testDatasource()).message });
    } catch (failure) {
      setResult({ severity: 'error', message: messageOf(failure) });
    }
  }

  const Editor = plugin.components.ConfigEditor;
  return (
    <form onSubmit={saveAndTest}>
      <section aria-label="Editor">{Editor && <Editor options={options} onOptionsChange={setOptions} />}</section>
      {result && (
        <section aria-label="Test result">
          <Alert severity={result.severity} title={result.message} />
        </section>
      )}
      <Button type="submit">Save &amp; test</Button>
    </form>
  );
}
