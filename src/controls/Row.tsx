import { css } from '@emotion/css';
import React, { type ReactElement, type ReactNode } from 'react';

const row = css({ display: 'flex', flexWrap: 'wrap', alignItems: 'flex-start', columnGap: 8 });

/** Controls side by side, which wrap in a narrow pane. A label makes them a group for screen readers. */
export function Row({ label, children }: { label?: string; children: ReactNode }): ReactElement {
  return (
    <div className={row} role={label && 'group'} aria-label={label}>
      {children}
    </div>
  );
}
