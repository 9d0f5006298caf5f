import { asText } from '../loose';
import { destinations } from './destination';
import { type Cluster, clustersOf, type Options, type Values, withClusters } from './settings';
import { vaultOf, vaultSecrets } from './vault';

/** The saved secrets that an unsaved change of destination has cleared, each with where it used to go. */
export type Withheld = Record<string, string>;

/** Saved secrets cannot be read, and so cannot be moved. A cluster points at them by this name instead. */
export function secretsName(cluster: Cluster): string {
  return asText(cluster.secretsName).trim() || asText(cluster.name).trim();
}

function secretKeys(options: Options): string[] {
  return Object.keys({ ...options.secureJsonFields, ...options.secureJsonData });
}

function unusedSecretsName(options: Options): string {
  const taken = [...clustersOf(options).map(secretsName), ...secretKeys(options).map((key) => key.split('.')[0])];
  let number = 1;
  while (taken.includes(`cluster${number}`)) {
    number++;
  }
  return `cluster${number}`;
}

/** Grafana keeps a saved secret unless it is sent a new value, so "" is what clears one. */
export function setSecret(options: Options, key: string, value: string): Options {
  return {
    ...options,
    secureJsonFields: { ...options.secureJsonFields, [key]: false },
    secureJsonData: { ...options.secureJsonData, [key]: value },
  };
}

function restoreSecret(options: Options, key: string): Options {
  return {
    ...options,
    secureJsonFields: { ...options.secureJsonFields, [key]: true },
    secureJsonData: Object.fromEntries(Object.entries(options.secureJsonData ?? {}).filter(([other]) => other !== key)),
  };
}

/** The new cluster's secrets get a name of their own, so that it inherits none, whatever it is called. */
export function addCluster(options: Options): Options {
  return withClusters(options, [...clustersOf(options), { secretsName: unusedSecretsName(options) }]);
}

export function removeCluster(options: Options, index: number): Options {
  const clusters = clustersOf(options);
  const [name] = clusters.splice(index, 1).map(secretsName);
  const shared = clusters.some((other) => secretsName(other) === name);
  return secretKeys(options)
    .filter((key) => !shared && key.startsWith(`${name}.`))
    .reduce((next, key) => setSecret(next, key, ''), withClusters(options, clusters));
}

/**
 * Merges a change into a cluster. A saved secret is cleared when its destination changes, and comes back if that is
 * undone before saving. One that was typed since the last save stays: its owner is the one who is editing.
 */
export function changeCluster(
  options: Options,
  withheld: Withheld,
  index: number,
  change: Cluster,
): [Options, Withheld] {
  const clusters = clustersOf(options);
  const before = clusters[index] ?? {};
  const after = { ...before, ...change };
  if ('name' in change) {
    after.secretsName = secretsName(before) || unusedSecretsName(options);
  }
  let next = withClusters(options, clusters.with(index, after));
  const held = new Map(Object.entries(withheld));
  for (const [secret, destination] of Object.entries(destinations)) {
    const key = `${secretsName(after)}.${secret}`;
    if (destination(before) === destination(after)) {
      continue;
    }
    if (options.secureJsonFields[key]) {
      next = setSecret(next, key, '');
      held.set(key, destination(before));
    } else if (held.get(key) === destination(after) && !options.secureJsonData?.[key] && !isShared(clusters, before)) {
      next = restoreSecret(next, key);
      held.delete(key);
    }
  }
  return [next, Object.fromEntries(held)];
}

/** Merges a change into Vault's settings. Its secrets follow its address as a cluster's follow their hosts. */
export function changeVault(options: Options, withheld: Withheld, change: Values): [Options, Withheld] {
  const vault = { ...vaultOf(options), ...change };
  const [before, after] = [asText(vaultOf(options).address).trim(), asText(vault.address).trim()];
  let next: Options = { ...options, jsonData: { ...options.jsonData, vault } };
  const held = new Map(Object.entries(withheld));
  for (const key of before === after ? [] : vaultSecrets) {
    if (options.secureJsonFields[key]) {
      next = setSecret(next, key, '');
      held.set(key, before);
    } else if (held.get(key) === after && !options.secureJsonData?.[key]) {
      next = restoreSecret(next, key);
      held.delete(key);
    }
  }
  return [next, Object.fromEntries(held)];
}

/** Another cluster that points at the same secrets may have moved too, so they never come back. */
function isShared(clusters: Cluster[], cluster: Cluster): boolean {
  return clusters.some((other) => other !== cluster && secretsName(other) === secretsName(cluster));
}
