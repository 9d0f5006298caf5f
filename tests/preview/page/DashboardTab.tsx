import { Alert, Stack, Text } from '@grafana/ui';
import React, { type ReactElement } from 'react';

import type { TabProps } from './App';
import { Controls } from './dashboard/Controls';
import { openBoard } from './dashboard/model';
import { grid, PanelView } from './dashboard/PanelView';
import { useResult } from './dashboard/useResult';
import { useWidth } from './useWidth';

export function DashboardTab({ datasource }: TabProps): ReactElement {
  const { value: opened, error } = useResult(() => openBoard(datasource.uid));
  const [box, width] = useWidth();
  const { columns, rowHeight, gap } = grid;
  const columnWidth = (width + gap) / columns - gap;
  return (
    <section ref={box} aria-label="Dashboard">
      {error && <Alert severity="error" title={error} />}
      {opened && width > 0 && (
        <Stack direction="column">
          <Stack alignItems="baseline" gap={2}>
            <Text element="h2" variant="h4">
              {opened.board.title}
            </Text>
            <Text color="secondary">{opened.board.description}</Text>
          </Stack>
          <Controls {...opened} datasource={datasource} />
          <div style={{ display: 'grid', grid: `auto-flow ${rowHeight}px / repeat(${columns}, 1fr)`, gap }}>
            {opened.board.panels.map((panel) => (
              <PanelView
                key={panel.id}
                panel={panel}
                datasource={datasource}
                range={opened.range}
                columnWidth={columnWidth}
              />
            ))}
          </div>
        </Stack>
      )}
    </section>
  );
}
