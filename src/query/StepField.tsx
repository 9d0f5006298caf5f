import React, { type ReactElement } from 'react';

import { Menu } from '../controls/Menu';
import { asText } from '../loose';
import type { FieldProps } from './useEditing';

const steps = [
  { value: '15m', description: '15 minutes' },
  { value: '1h', description: 'An hour' },
  { value: '1d', description: 'A day' },
  { value: '1w', description: 'A week' },
  { value: '1M', description: 'A month' },
  { value: 'all', description: 'The whole range' },
];

export function StepField({ editing: { query, dataset, variables, change } }: FieldProps): ReactElement | null {
  if (!dataset?.overTime && !dataset?.past && !query.step) {
    return null;
  }
  return (
    <Menu
      label="Step"
      width={130}
      grow={0}
      clearable
      typedFirst
      placeholder="Auto"
      value={asText(query.step)}
      options={[...steps, ...variables]}
      onChange={(step) => change({ step: step || undefined })}
    />
  );
}
