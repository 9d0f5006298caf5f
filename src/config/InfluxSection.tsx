import React, { type ReactElement } from 'react';

import { Row } from '../controls/Row';
import { asText } from '../loose';
import { bind } from './binding';
import { withoutPassword } from './checks';
import { Fold } from './Fold';
import { SecretSetting } from './SecretSetting';
import { TextSetting } from './TextSetting';
import type { FormProps } from './useSettings';

export function InfluxSection({ form }: FormProps): ReactElement {
  const section = bind(form, 'influx');
  return (
    <Fold title="Job profiles in InfluxDB" summary={asText(section.values.url)}>
      <Row>
        <TextSetting
          of={section}
          name="url"
          label="InfluxDB URL"
          width={280}
          placeholder="http://influx.example.org:8086"
          check={withoutPassword}
        />
        <TextSetting of={section} name="database" label="Database" placeholder="The cluster's name" width={140} />
        <TextSetting of={section} name="retentionPolicy" label="Retention policy" width={140} />
      </Row>
      <Row>
        <TextSetting of={section} name="user" label="InfluxDB user" />
        <SecretSetting secret={form.secret('influxPassword')} label="InfluxDB password" />
        <SecretSetting
          secret={form.secret('influxToken')}
          label="InfluxDB token"
          placeholder="In place of a password"
        />
      </Row>
    </Fold>
  );
}
