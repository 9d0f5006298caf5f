import React, { type ReactElement } from 'react';

import { Menu } from '../controls/Menu';
import { columnOptions } from './menus';
import type { FieldProps } from './useEditing';

export function AddFilterField({ editing: { query, dataset, variables, change } }: FieldProps): ReactElement {
  return (
    <Menu
      label="Add filter"
      placeholder="Choose a column"
      value=""
      options={[...columnOptions(dataset), ...variables]}
      onChange={(key) => change({ filters: [...(query.filters ?? []), { key, operator: '=', values: [] }] })}
    />
  );
}
