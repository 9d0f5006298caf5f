import React, { type ReactElement } from 'react';

import { Row } from '../controls/Row';
import { asText } from '../loose';
import { withoutPassword } from './checks';
import { Fold } from './Fold';
import { SecretSetting } from './SecretSetting';
import { TextSetting } from './TextSetting';
import type { VaultForm } from './useSettings';

export function VaultSection({ vault }: { vault: VaultForm }): ReactElement {
  return (
    <Fold title="Vault" summary={asText(vault.values.address)}>
      <Row>
        <TextSetting
          of={vault}
          name="address"
          label="Vault address"
          help="For clusters whose secret comes from Vault."
          placeholder="https://vault.example.org:8200"
          grow={2}
          check={withoutPassword}
        />
        <TextSetting of={vault} name="mount" label="Mount" help="Secrets are at mount/user/host." placeholder="hpc" />
        <TextSetting of={vault} name="namespace" label="Namespace" help="If the server has them." />
      </Row>
      <Row>
        <SecretSetting secret={vault.token} label="Vault token" help="The data source's own." />
        <TextSetting of={vault} name="roleId" label="Role ID" help="An AppRole, in place of a token." />
        <SecretSetting secret={vault.secretId} label="Secret ID" help="The AppRole's secret." />
      </Row>
      <Row>
        <TextSetting of={vault} name="jwtMount" label="JWT mount" help="Where viewers log in." placeholder="jwt" />
        <TextSetting of={vault} name="jwtRole" label="JWT role" help="Their role there." placeholder="The user name" />
        <TextSetting
          of={vault}
          name="usernameClaim"
          label="User name claim"
          help="Names a viewer's folder."
          placeholder="preferred_username"
        />
      </Row>
    </Fold>
  );
}
