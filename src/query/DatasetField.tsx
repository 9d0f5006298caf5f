import React, { type ReactElement } from 'react';

import { Menu } from '../controls/Menu';
import { changeDataset } from './changeDataset';
import { type Dataset, findDataset } from './schema';
import type { FieldProps } from './useEditing';

interface Props extends FieldProps {
  offer?: (dataset: Dataset) => boolean;
}

export function DatasetField({ editing, offer = () => true }: Props): ReactElement {
  const { query, schema, dataset, variables, change } = editing;
  const current = query.queryType || dataset?.name;
  return (
    <Menu
      label="Dataset"
      width={170}
      grow={0}
      value={current ?? ''}
      options={[...schema.filter(offer).map(({ name, help }) => ({ value: name, description: help })), ...variables]}
      onChange={(name) => name !== current && change(changeDataset(query, name, findDataset(schema, name)))}
    />
  );
}
