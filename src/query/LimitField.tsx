import { Input } from '@grafana/ui';
import React, { type ReactElement, useState } from 'react';

import { Cell } from '../controls/Cell';
import { asText } from '../loose';
import type { FieldProps } from './useEditing';

export function LimitField({ editing: { query, change } }: FieldProps): ReactElement {
  // The query runs when the user is done, not for each digit.
  const [draft, setDraft] = useState<string>();
  const text = draft ?? asText(query.limit);
  const limit = text.trim();
  const commit = (): void => {
    if (draft !== undefined) {
      change({ limit: /^\d{1,9}$/.test(limit) ? Number(limit) : limit || undefined });
      setDraft(undefined);
    }
  };
  return (
    <Cell label="Limit" width={110} grow={0} error={/^\d*$|\$/.test(limit) ? undefined : 'Give a whole number.'}>
      {(id) => (
        <Input
          id={id}
          placeholder="Default"
          value={text}
          onChange={(event) => setDraft(event.currentTarget.value)}
          onBlur={commit}
          onKeyDown={(event) => event.key === 'Enter' && commit()}
        />
      )}
    </Cell>
  );
}
