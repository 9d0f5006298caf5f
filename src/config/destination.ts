import { asText, words } from '../loose';
import { type Cluster, sectionOf, type Values } from './settings';

/** Returns a login's hosts as the backend spells them: host:port, in lower case. */
export function addressesOf(login: Values): string[] {
  const defaultPort = asText(login.port).trim() || '22';
  return words(asText(login.host).toLowerCase()).map((entry) => {
    const host = entry.replace(/^ssh:\/\/(.*?)\/?$/, '$1').replace(/^.*@/, '');
    const [, name = host, port] = /^(\[.*\]|[^:]*)(?::(\d*))?$/.exec(host) ?? [];
    const bare = name.replace(/^\[(.*)\]$/, '$1');
    return `${bare.includes(':') ? `[${bare}]` : bare}:${Number(port || defaultPort)}`;
  });
}

const hosts = (login: Values): string => addressesOf(login).sort().join(' ');
const jump = (cluster: Cluster): string => hosts(sectionOf(cluster, 'jump'));
// The jump host decides what a name leads to, and gets the cluster's secret unless it has its own.
const login = (cluster: Cluster): string => `${hosts(cluster)} through ${jump(cluster)}`;
const elasticsearch = (cluster: Cluster): string => asText(sectionOf(cluster, 'elasticsearch').url).trim();
const influx = (cluster: Cluster): string => asText(sectionOf(cluster, 'influx').url).trim();

/** A cluster's secrets, and where each is sent. */
export const destinations = {
  privateKey: login,
  passphrase: login,
  certificate: login,
  password: login,
  jumpPrivateKey: jump,
  jumpPassphrase: jump,
  jumpPassword: jump,
  elasticsearchPassword: elasticsearch,
  elasticsearchApiKey: elasticsearch,
  influxPassword: influx,
  influxToken: influx,
};

export type SecretName = keyof typeof destinations;
