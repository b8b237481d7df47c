// A lint rule that keeps imports between folders pointing one way. `layers.json` lists, for each
// parent folder, its subfolders from the top down. A folder may import only those after it.
import { readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const LAYERS = JSON.parse(readFileSync(new URL('layers.json', import.meta.url), 'utf8'));

/** Says what is wrong with an import, given both files' folders from the repository's root. */
function faultOf(importer, imported) {
  const depth = importer.findIndex((folder, index) => folder !== imported[index]);
  const [from, to] = [importer[depth], imported[depth]];
  // One of the two files lies directly in the folder that they share.
  if (!from || !to) return undefined;
  const parent = importer.slice(0, depth).join('/');
  const order = LAYERS[parent] ?? [];
  const unlisted = [from, to].find((folder) => !order.includes(folder));
  if (unlisted) return `Give "${unlisted}" a place under "${parent}" in infra/lint/layers.json.`;
  if (order.indexOf(from) < order.indexOf(to)) return undefined;
  return `"${from}" lies below "${to}", and cannot import it. Have what it needs passed in.`;
}

const importsPointDown = {
  // With `allowTypes`, an import of types alone may point anywhere.
  meta: { schema: [{ type: 'object', properties: { allowTypes: { type: 'boolean' } } }] },
  create(context) {
    const foldersOf = (file) => relative(context.cwd, dirname(file)).split(sep);
    const check = ({ source, importKind }) => {
      if (importKind === 'type' && context.options[0]?.allowTypes) return;
      if (!source?.value?.startsWith('.')) return;
      const imported = join(dirname(context.filename), source.value);
      const message = faultOf(foldersOf(context.filename), foldersOf(imported));
      if (message) context.report({ node: source, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};

export default { meta: { name: 'layers' }, rules: { 'imports-point-down': importsPointDown } };
