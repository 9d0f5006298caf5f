import React, { type ReactElement } from 'react';

import { FilterRow } from './FilterRow';
import type { FieldProps } from './useEditing';

export function FilterList({ editing }: FieldProps): ReactElement {
  const filters = editing.query.filters ?? [];
  return (
    <>
      {filters.map((filter, index) => (
        <FilterRow
          key={index}
          editing={editing}
          number={index + 1}
          filter={filter}
          onChange={(change) => editing.change({ filters: filters.with(index, { ...filter, ...change }) })}
          onRemove={() => editing.change({ filters: filters.toSpliced(index, 1) })}
        />
      ))}
    </>
  );
}
