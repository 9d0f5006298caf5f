import { useState } from 'react';

import type { Option } from '../controls/options';
import { useLoaded } from '../controls/useLoaded';

interface Suggestions {
  options: Option[];
  loading: boolean;
  onOpen: () => void;
  emptyText?: string;
}

/** Asks when the menu opens, so that an editor that is merely on screen costs the cluster nothing. */
export function useSuggestions(load: () => Promise<Option[]>, variables: Option[]): Suggestions {
  const [request, setRequest] = useState<() => Promise<Option[]>>();
  const { value = [], error, loading } = useLoaded(request);
  return {
    options: error ? [] : [...value, ...variables],
    loading,
    onOpen: () => setRequest(() => () => load()),
    emptyText: error && `No suggestions, but you can type a value. ${error}`,
  };
}
