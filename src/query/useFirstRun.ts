import { CoreApp, LoadingState } from '@grafana/data';
import { useEffect, useRef } from 'react';

import type { EditorProps } from './useEditing';

export function isRule(app: CoreApp | undefined): boolean {
  return app === CoreApp.UnifiedAlerting || app === CoreApp.CloudAlerting;
}

/** Shows data as soon as the editor opens, and gives a new rule the one format that alerting can judge. */
export function useFirstRun({ app, data, query, onChange, onRunQuery }: EditorProps): void {
  const done = useRef(false);
  useEffect(() => {
    if (done.current) {
      return;
    }
    done.current = true;
    if (isRule(app) && !query.format) {
      onChange({ ...query, format: 'numeric' });
      onRunQuery();
    } else if (!data || data.state === LoadingState.NotStarted) {
      onRunQuery();
    }
  });
}
