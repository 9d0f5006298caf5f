import { expect, test } from 'vitest';

import { addressesOf } from './destination';
import { addCluster, changeCluster, removeCluster, secretsName, setSecret } from './edits';

const alpha = {
  name: 'alpha',
  host: 'login',
  jump: 'gate',
  elasticsearch: { url: 'http://es' },
  influx: { url: 'http://influx' },
};
const saved = (clusters, ...keys) => ({
  jsonData: { clusters },
  secureJsonFields: Object.fromEntries(keys.map((key) => [key, true])),
});
const options = saved(
  [alpha],
  'alpha.password',
  'alpha.jumpPassword',
  'alpha.elasticsearchApiKey',
  'alpha.influxToken',
  'caCert',
);
const cleared = (edited) => Object.keys(edited.secureJsonData ?? {}).filter((key) => edited.secureJsonData[key] === '');
const edit = (start, ...changes) =>
  changes.reduce(([next, held], change) => changeCluster(next, held, 0, change), [start, {}])[0];

test.each([
  [{ host: 'other' }, ['alpha.password']],
  [{ host: 'login, other' }, ['alpha.password']],
  [{ port: '2222' }, ['alpha.password']],
  [{ jump: { host: 'other' } }, ['alpha.password', 'alpha.jumpPassword']],
  [{ elasticsearch: { url: 'http://other' } }, ['alpha.elasticsearchApiKey']],
  [{ influx: 'http://other' }, ['alpha.influxToken']],
  [{ host: 'ssh://me@LOGIN:22', user: 'me', name: 'beta', jump: { host: 'gate', port: 22 } }, []],
])('%j clears %j', (change, keys) => {
  expect(cleared(edit(options, change))).toEqual(keys);
});

test('undoing a change of destination brings back what it cleared, and not what was reset', () => {
  const edited = edit(setSecret(options, 'alpha.jumpPassword', ''), { jump: 'gat' }, { jump: 'ga' }, { jump: 'gate' });
  expect(cleared(edited)).toEqual(['alpha.jumpPassword']);
  expect(edited.secureJsonFields['alpha.password']).toBe(true);
});

test('a secret that was just typed stays', () => {
  expect(edit(setSecret(options, 'alpha.password', 'new'), { host: 'other' }).secureJsonData).toEqual({
    'alpha.password': 'new',
  });
});

test('a new cluster takes no name under which there are secrets', () => {
  const edited = addCluster(saved([{ name: 'cluster1' }, { name: 'x', secretsName: 'cluster2' }], 'cluster3.password'));
  expect(secretsName(edited.jsonData.clusters[2])).toBe('cluster4');
});

test('a cluster without a name takes no secrets by getting one', () => {
  expect(secretsName(edit(saved([{}], 'old.password'), { name: 'old' }).jsonData.clusters[0])).toBe('cluster1');
});

test('secrets that two clusters share go with the last of them', () => {
  const one = removeCluster(
    saved([alpha, { name: 'beta', secretsName: 'alpha' }], 'alpha.password', 'alphabet.password'),
    0,
  );
  expect(cleared(one)).toEqual([]);
  expect(cleared(removeCluster(one, 0))).toEqual(['alpha.password']);
});

test('addresses are spelled as the backend spells them', () => {
  expect(addressesOf({ host: ['A', 'u@b:23 ssh://u@c/', '[::1]:24', '::1', '[::2]'], port: 25 })).toEqual([
    'a:25',
    'b:23',
    'c:25',
    '[::1]:24',
    '[::1]:25',
    '[::2]:25',
  ]);
});
