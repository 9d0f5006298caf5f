import React, { type ReactElement } from 'react';

import { Menu } from '../controls/Menu';
import type { FieldProps } from './useEditing';

const formats = [
  { value: 'table', label: 'Table', description: 'Rows and columns.' },
  { value: 'timeseries', label: 'Time series', description: 'For graphs.' },
  { value: 'numeric', label: 'Numeric', description: 'Labelled numbers, for alerts and expressions.' },
];

export function FormatField({ editing: { query, dataset, variables, change } }: FieldProps): ReactElement {
  return (
    <Menu
      label="Format"
      width={150}
      grow={0}
      clearable
      placeholder={dataset?.overTime ? 'Time series' : 'Table'}
      value={query.format ?? ''}
      options={[...formats, ...variables]}
      onChange={(format) => change({ format: format || undefined })}
    />
  );
}
