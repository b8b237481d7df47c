import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const OUT = 'dist/console';
const ASSETS = `${OUT}/assets`;
const ENTRY = 'apps/console/src/main.tsx';
const CHECK_WORKER = 'apps/console/src/editor/check.worker.ts';

/** Zod's `z` holds its messages in some fifty languages, which no bundler can see to be unused. */
const onlyEnglishOfZod = {
  name: 'only-english-of-zod',
  setup({ onLoad }) {
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

const options = {
  outdir: ASSETS,
  publicPath: '/console/assets',
  // A name changes with its content, so a browser can keep each file for ever.
  entryNames: '[name]-[hash]',
  bundle: true,
  minify: true,
  target: ['es2023', 'chrome120', 'firefox120', 'safari17'],
  // Zod would try `new Function`, which the content security policy reports. Any chunk may load it first.
  banner: { js: 'globalThis.__zod_globalConfig ??= { jitless: true };' },
  plugins: [onlyEnglishOfZod],
  metafile: true,
  logLevel: 'warning',
};

rmSync(OUT, { recursive: true, force: true });
// The page needs the name of the worker's file, so that is built first.
const worker = await build({ ...options, entryPoints: [CHECK_WORKER] });
const [workerFile] = Object.keys(worker.metafile.outputs);
const { metafile } = await build({
  ...options,
  entryPoints: [ENTRY],
  splitting: true,
  format: 'esm',
  define: {
    'process.env.NODE_ENV': '"production"',
    CHECK_WORKER_URL: JSON.stringify(`${options.publicPath}/${basename(workerFile)}`),
  },
  loader: { '.woff2': 'file' },
});

const [script, { cssBundle }] = Object.entries(metafile.outputs).find(
  ([, { entryPoint }]) => entryPoint === ENTRY,
);
const page = readFileSync('apps/console/index.html', 'utf8')
  .replace('main.js', basename(script))
  .replace('main.css', basename(cssBundle));
writeFileSync(`${OUT}/index.html`, page);
copyFileSync('apps/console/logo.svg', `${ASSETS}/logo.svg`);
copyFileSync('apps/console/frame.html', `${OUT}/frame.html`);

for (const file of [workerFile, ...Object.keys(metafile.outputs)].filter((name) =>
  /\.(?:js|css)$/.test(name),
)) {
  writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
}

// The licences of what is bundled ask to be passed on with it.
const folders = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
);
const notices = [...new Set(folders)].map((folder) => {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(?:licen[sc]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
  return [`# ${name} (${license})`, ...texts].join('\n\n');
});
writeFileSync(`${ASSETS}/licenses.txt`, notices.join('\n\n'));
