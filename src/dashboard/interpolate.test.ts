import { expect, test } from 'vitest';

import { interpolate } from './interpolate';

const variables = { one: 'a,b', many: ['x', 'y,z'], two: ['1', '2'], none: [], ids: ['11+0', '7[1]'], pattern: 'a.*' };
const replace = (text, format) =>
  text.replace(/\$(\w+)/g, (spelled, name) => (name in variables ? format(variables[name]) : spelled));
const values = (operator, ...entries) =>
  interpolate({ refId: 'A', filters: [{ key: 'k', operator, values: entries }] }, replace).filters[0].values;

test.each([
  [['$one'], ['a,b']],
  [
    ['$many', 'w'],
    ['x', 'y,z', 'w'],
  ],
  [['$many-$two'], ['x-1', 'x-2', 'y,z-1', 'y,z-2']],
  [
    ['$unknown', '$__all'],
    ['$unknown', '$__all'],
  ],
  [['$none'], ['']],
  [[], []],
])('%j expands to %j', (entries, want) => {
  expect(values('=', ...entries)).toEqual(want);
});

test('in a pattern, chosen values are literal and a text box is not', () => {
  expect(values('=~', '$ids.*', '$pattern')).toEqual(['11\\+0.*', '7\\[1\\].*', 'a.*']);
});

test('lone values and numbers stand for lists', () => {
  const query = { refId: 'A', hpc: '$many', jobIds: 7, limit: 5, step: '$one', filters: [{ key: 'k', value: '$two' }] };
  expect(interpolate(query, replace)).toMatchObject({
    hpc: ['x', 'y,z'],
    jobIds: ['7'],
    limit: 5,
    step: 'a,b',
    filters: [{ values: ['1', '2'] }],
  });
});
