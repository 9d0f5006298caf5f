import { useEffect, useRef, useState } from 'react';

import { messageOf } from '../backendSrv';

/** Asks once. Whatever changes a dashboard opens the page anew. */
export function useResult<T>(ask: () => Promise<T>): { value?: T; error?: string } {
  const [result, setResult] = useState<{ value?: T; error?: string }>({});
  const first = useRef(ask);
  useEffect(() => {
    first.current().then(
      (value) => setResult({ value }),
      (failure) => setResult({ error: messageOf(failure) ?? 'The request failed.' }),
    );
  }, []);
  return result;
}
