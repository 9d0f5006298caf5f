import * as emotion from '@emotion/css';
import * as data from '@grafana/data';
import * as runtime from '@grafana/runtime';
import * as ui from '@grafana/ui';
import * as react from 'react';
import * as rxjs from 'rxjs';

export const pluginPath = '/public/plugins/queuescope-hpc-datasource';

export type Plugin = data.DataSourcePlugin<data.DataSourceApi>;

/** Some of what Grafana shares with plugins. module.js fails to load if it asks for anything else. */
const shared = {
  '@emotion/css': emotion,
  '@grafana/data': data,
  '@grafana/runtime': runtime,
  '@grafana/ui': ui,
  react,
  rxjs,
};

/** Loads module.js with SystemJS and its AMD extra, as Grafana does. */
export async function loadPlugin(): Promise<Plugin> {
  // The extra defines a global `define`, which the libraries above must not see while they load.
  await System.import('/extras/amd.min.js');
  for (const [name, library] of Object.entries(shared)) {
    System.addImportMap({ imports: { [name]: `package:${name}` } });
    System.set(`package:${name}`, { ...library });
  }
  return (await System.import(`${pluginPath}/module.js`)).plugin;
}
