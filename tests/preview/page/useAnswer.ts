import type { DataFrame, DataQueryResponse, TimeRange } from '@grafana/data';
import type { DataQuery } from '@grafana/schema';
import { useRef, useState } from 'react';

import { remember, savedQuery } from './address';
import { messageOf } from './backendSrv';
import { currentRange } from './request';

export interface Answer {
  frames: DataFrame[];
  range: TimeRange;
  error?: string;
}

interface Editing {
  query: DataQuery;
  answer?: Answer;
  busy: boolean;
  onChange: (query: DataQuery) => void;
  onRunQuery: () => void;
}

/** Holds an editor's query under `name` in the page's address, and the answer to its latest run. */
export function useAnswer(
  name: string,
  initial: object | undefined,
  ask: (query: DataQuery) => Promise<DataQueryResponse>,
): Editing {
  const [query, setQuery] = useState<DataQuery>({ refId: 'A', ...(savedQuery(name) ?? initial) });
  const [answer, setAnswer] = useState<Answer>();
  const [busy, setBusy] = useState(false);
  // An editor runs its query right after changing it, before the next render.
  const latest = useRef({ query, run: 0 });

  async function onRunQuery(): Promise<void> {
    const run = ++latest.current.run;
    setBusy(true);
    const reply = await ask(latest.current.query).then(
      (response) => ({ frames: response.data, error: (response.errors?.[0] ?? response.error)?.message }),
      (failure) => ({ frames: [], error: messageOf(failure) }),
    );
    if (run === latest.current.run) {
      setAnswer({ ...reply, range: currentRange() });
      setBusy(false);
    }
  }

  function onChange(next: DataQuery): void {
    latest.current.query = next;
    setQuery(next);
    remember(name, JSON.stringify(next));
  }

  return { query, answer, busy, onChange, onRunQuery };
}
