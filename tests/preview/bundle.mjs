// Builds the preview page: node bundle.mjs [FOLDER WITH node_modules] [OUTPUT FOLDER]
import { cpSync } from 'node:fs';
import { resolve } from 'node:path';
import { argv } from 'node:process';
import { build } from 'esbuild';

const libraries = resolve(argv[2] ?? '.');
const outdir = argv[3] ?? '.tools/page';
const page = 'tests/preview/page';

/** Makes the page's own imports come from the chosen set of libraries. */
const chosenLibraries = {
  name: 'chosen-libraries',
  setup({ onResolve, resolve: find }) {
    onResolve({ filter: /^[^.]/ }, ({ path, importer, kind, pluginData }) =>
      importer.includes('node_modules') || pluginData || kind === 'entry-point' || path.startsWith('systemjs')
        ? undefined
        : find(path, { kind, resolveDir: libraries, pluginData: true }),
    );
  },
};

/** Grafana's .mjs files expect webpack's reading of these CommonJS modules' default export, not Node's. */
const defaultExports = {
  name: 'default-exports',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(react-custom-scrollbars-2|react-use\/lib\/\w+)$/ }, ({ path, importer }) =>
      importer.endsWith('.mjs') ? { path, namespace: 'default-export' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'default-export' }, ({ path }) => ({
      contents: `import * as all from '${path}'; export * from '${path}'; export default all.default.default ?? all.default;`,
      resolveDir: libraries,
    }));
  },
};

await build({
  entryPoints: [`${page}/main.tsx`],
  outdir,
  bundle: true,
  minifyWhitespace: true,
  splitting: true,
  format: 'esm',
  // In development, the runtime throws for services that only Grafana's server sets up.
  define: { 'process.env.NODE_ENV': '"production"', global: 'window' },
  loader: { '.ttf': 'empty' },
  plugins: [chosenLibraries, defaultExports],
  logLevel: 'error',
});

for (const file of ['index.html', 'boot.js']) {
  cpSync(`${page}/${file}`, `${outdir}/${file}`);
}
for (const file of ['system.min.js', 'extras/amd.min.js']) {
  cpSync(`node_modules/systemjs/dist/${file}`, `${outdir}/${file}`);
}
for (const folder of ['public/img/icons', 'public/build/img/icons']) {
  cpSync(`${libraries}/node_modules/@grafana/ui/dist/public/img/icons`, `${outdir}/${folder}`, { recursive: true });
  // The package leaves out this icon, though its menus use it.
  cpSync(`${outdir}/${folder}/unicons/sync.svg`, `${outdir}/${folder}/unicons/spinner.svg`);
}
// Grafana's styles ask for its server's font.
for (const [name, weight] of Object.entries({ Regular: 400, Medium: 500 })) {
  cpSync(
    `node_modules/@fontsource/inter/files/inter-latin-${weight}-normal.woff2`,
    `${outdir}/public/fonts/inter/Inter-${name}.woff2`,
  );
}
