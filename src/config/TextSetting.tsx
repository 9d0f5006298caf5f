import { Input, TextArea } from '@grafana/ui';
import React, { type FormEvent, type ReactElement } from 'react';

import { Cell, type CellProps } from '../controls/Cell';
import { asText } from '../loose';
import type { Binding } from './binding';
import type { Check } from './checks';
import type { Values } from './settings';

interface Props extends CellProps {
  of: Binding;
  name: keyof Values;
  placeholder?: string;
  multiline?: boolean;
  check?: Check;
}

/** Saves the text as it is typed: the backend reads numbers and lists from it. */
export function TextSetting({ of, name, placeholder, multiline, check, ...cell }: Props): ReactElement {
  const value = asText(of.values[name], multiline ? '\n' : ', ');
  const input = {
    value,
    placeholder,
    autoComplete: 'off',
    spellCheck: false,
    onChange: (event: FormEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      of.change({ [name]: event.currentTarget.value || undefined }),
  };
  return (
    <Cell {...cell} error={value.trim() ? check?.(value.trim()) : undefined}>
      {(id) => (multiline ? <TextArea id={id} rows={2} {...input} /> : <Input id={id} {...input} />)}
    </Cell>
  );
}
