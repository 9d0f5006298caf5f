import { css } from '@emotion/css';
import { CollapsableSection, Text } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';

const content = css({ padding: '8px 0 0' });

interface Props {
  title: string;
  /** Tells what is set, while it is folded away. */
  summary?: string;
  children: ReactNode;
}

export function Fold({ title, summary, children }: Props): ReactElement {
  const label = (
    <Text variant="body" weight="medium">
      {title} {summary && <Text color="secondary">· {summary}</Text>}
    </Text>
  );
  return (
    <div role="group" aria-label={title}>
      <CollapsableSection label={label} isOpen={false} contentClassName={content}>
        {children}
      </CollapsableSection>
    </div>
  );
}
