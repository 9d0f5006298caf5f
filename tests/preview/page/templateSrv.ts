import type { TemplateSrv } from '@grafana/runtime';

import { parameters } from './address';

/** As in a dashboard's address: var-user=alice&var-user=bob. */
export const variables = new Map(
  [...parameters.keys()].filter((key) => key.startsWith('var-')).map((key) => [key.slice(4), parameters.getAll(key)]),
);

/** Stands in for Grafana's own, which is part of its server. It takes a format only as a function. */
export const templateSrv = {
  getVariables: () => [...variables.keys()].map((name) => ({ name, type: 'custom' })),
  replace: (text = '', _scopedVars, format) =>
    text.replace(/\$(\w+)|\$\{(\w+)\}/g, (spelled, bare, braced) => {
      const values = variables.get(bare ?? braced);
      if (!values) {
        return spelled;
      }
      const value = values.length === 1 ? values[0] : values;
      // A custom value for "All" is never formatted.
      return typeof format === 'function' && value !== '$__all' ? format(value) : String(value);
    }),
} as TemplateSrv;
