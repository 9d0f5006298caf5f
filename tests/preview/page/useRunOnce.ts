import { useEffect, useRef } from 'react';

export function useRunOnce(run: () => void): void {
  const first = useRef(run);
  useEffect(() => void first.current(), []);
}
