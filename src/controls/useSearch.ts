import { useState } from 'react';

import { type Option, search } from './options';

interface Search {
  typed: string;
  /** For a Select or MultiSelect. */
  props: {
    options: Option[];
    inputValue: string;
    onInputChange: (text: string) => void;
    filterOption: () => boolean;
    tabSelectsValue: boolean;
    menuPlacement: 'auto';
  };
}

/**
 * Narrows a menu as the user types. With `custom`, the typed text is on offer too, first or last.
 *
 * The menus are built on Select, though Grafana prefers Combobox: MultiCombobox hides the values that do not fit on
 * one line, and discards what was typed or pasted when it loses the focus.
 */
export function useSearch(options: Option[], custom?: 'first' | 'last'): Search {
  const [input, setInput] = useState('');
  const typed = input.trim();
  const found = search(options, typed);
  if (custom && typed && !found.some((option) => option.value === typed)) {
    found.splice(custom === 'first' ? 0 : found.length, 0, { value: typed, label: typed, description: 'Use as typed' });
  }
  return {
    typed,
    props: {
      options: found,
      inputValue: input,
      onInputChange: setInput,
      filterOption: () => true,
      tabSelectsValue: false,
      menuPlacement: 'auto',
    },
  };
}
