import { asText } from '../loose';
import { type Cluster, clustersOf, type Options, type Values } from './settings';

/** The data source's secrets that are sent to Vault's address. */
export const vaultSecrets = ['vaultToken', 'vaultSecretId'] as const;

export function vaultOf(options: Options): Values {
  const { vault } = options.jsonData;
  return vault && typeof vault === 'object' && !Array.isArray(vault) ? vault : { address: vault };
}

export function credentialsOf(cluster: Cluster): string {
  return asText(cluster.credentials).trim().toLowerCase() || 'settings';
}

const perViewer = (options: Options): boolean =>
  clustersOf(options).some((cluster) => credentialsOf(cluster) === 'vault-user');

/**
 * While a cluster shows each viewer their own account, Grafana must forward their token, and must not share one's
 * answers with another. Both settings go with the last such cluster.
 */
export function withForwarding(before: Options, after: Options): Options {
  if (!perViewer(before) && !perViewer(after)) {
    return after;
  }
  const on = perViewer(after) || undefined;
  return { ...after, jsonData: { ...after.jsonData, oauthPassThru: on, disableGrafanaCache: on } };
}
