import { MultiSelect } from '@grafana/ui';
import React, { type ReactElement } from 'react';

import { unique } from '../loose';
import { Cell, type CellProps } from './Cell';
import type { Option } from './options';
import { useSearch } from './useSearch';

interface Props extends CellProps {
  values: string[];
  options: Option[];
  onChange: (values: string[]) => void;
  placeholder: string;
  /** Makes several values of one typed text. Enter then takes the text, not a suggestion that resembles it. */
  split?: (text: string) => string[];
  onOpen?: () => void;
  loading?: boolean;
  /** Shown in place of options. */
  emptyText?: string;
}

/** A menu of which several values are chosen or typed. */
export function MultiMenu(props: Props): ReactElement {
  const { values, options, onChange, placeholder, split, onOpen, loading, emptyText, ...cell } = props;
  const search = useSearch(
    options.filter((option) => !values.includes(option.value)),
    split ? 'first' : 'last',
  );
  const change = (next: string[]): void => onChange(unique(split ? next.flatMap(split) : next));
  return (
    <Cell {...cell}>
      {(id) => (
        <MultiSelect<string>
          {...search.props}
          inputId={id}
          value={values.map((value) => ({ value, label: value || '(empty)' }))}
          placeholder={placeholder}
          maxVisibleValues={20}
          isLoading={loading}
          noOptionsMessage={emptyText ?? 'Type a value, and press Enter'}
          onOpenMenu={onOpen}
          onChange={(chosen) => change(chosen.map((option) => option.value ?? ''))}
          onBlur={() => search.typed && change([...values, search.typed])}
        />
      )}
    </Cell>
  );
}
