import React, { type ReactElement } from 'react';

import { Row } from '../controls/Row';
import { asText } from '../loose';
import { bind } from './binding';
import { withoutPassword } from './checks';
import { Fold } from './Fold';
import { SecretSetting } from './SecretSetting';
import { TextSetting } from './TextSetting';
import type { FormProps } from './useSettings';

export function ElasticsearchSection({ form }: FormProps): ReactElement {
  const section = bind(form, 'elasticsearch');
  return (
    <Fold title="Job history in Elasticsearch" summary={asText(section.values.url)}>
      <Row>
        <TextSetting
          of={section}
          name="url"
          label="Elasticsearch URL"
          help="JobCompLoc in slurm.conf."
          placeholder="http://es.example.org:9200/slurm/_doc"
          grow={3}
          check={withoutPassword}
        />
        <TextSetting of={section} name="cluster" label="Cluster in the index" help="ClusterName in slurm.conf." />
      </Row>
      <Row>
        <TextSetting of={section} name="user" label="Elasticsearch user" />
        <SecretSetting secret={form.secret('elasticsearchPassword')} label="Elasticsearch password" />
        <SecretSetting
          secret={form.secret('elasticsearchApiKey')}
          label="Elasticsearch API key"
          placeholder="In place of a password"
        />
      </Row>
    </Fold>
  );
}
