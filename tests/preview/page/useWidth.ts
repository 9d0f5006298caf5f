import { type RefObject, useEffect, useRef, useState } from 'react';

/** Follows the width of the element that gets the ref. It is 0 at first. */
export function useWidth(): [RefObject<HTMLElement | null>, number] {
  const box = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(box.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return [box, width];
}
