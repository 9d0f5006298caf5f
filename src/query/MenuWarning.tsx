import { Alert } from '@grafana/ui';
import React, { type ReactElement } from 'react';

import type { FieldProps } from './useEditing';

export function MenuWarning({ editing: { error } }: FieldProps): ReactElement | null {
  return error ? (
    <Alert severity="warning" title="The menus could not be loaded">
      You can still type each value. To find the cause, press Save &amp; test in the data source&apos;s settings.{' '}
      {error}
    </Alert>
  ) : null;
}
