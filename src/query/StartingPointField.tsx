import React, { type ReactElement } from 'react';

import { Menu } from '../controls/Menu';
import { startFrom, startingPoints } from './startingPoints';
import type { FieldProps } from './useEditing';

export function StartingPointField({ editing, inRule }: FieldProps & { inRule: boolean }): ReactElement {
  const points = startingPoints.filter((point) => !(inRule && point.listing));
  return (
    <Menu
      label="Starting points"
      width={220}
      closed
      placeholder="Replace this query"
      value=""
      options={points.map((point) => ({ value: point.title }))}
      onChange={(title) => {
        const point = points.find((candidate) => candidate.title === title);
        if (point) {
          editing.change(startFrom(point, inRule));
        }
      }}
    />
  );
}
