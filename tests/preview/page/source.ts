import type { DataSourceApi, DataSourceInstanceSettings, DataSourceSettings } from '@grafana/data';

import { parameters } from './address';
import { call } from './backendSrv';
import type { Plugin } from './loader';

export interface Source {
  settings: DataSourceSettings;
  datasource: DataSourceApi;
}

/** Reads the data source, or saves it. As in Grafana, each version of the settings gets a new instance. */
export async function openSource(plugin: Plugin, changed?: DataSourceSettings): Promise<Source> {
  const url = `/api/datasources/uid/${encodeURIComponent(parameters.get('uid') ?? parameters.get('var-datasource') ?? 'lab')}`;
  const { data: settings } = await call<DataSourceSettings>({ url, method: changed ? 'PUT' : 'GET', data: changed });
  const instance = { ...settings, meta: { id: settings.type } } as unknown as DataSourceInstanceSettings;
  return { settings, datasource: new plugin.DataSourceClass(instance) };
}
