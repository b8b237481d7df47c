// Writes the pages of the reference that come from the code. Its argument is the folder that holds
// `docs`, which by default is the current one. The pages of RPCs come from `rpc/plugin.ts`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandsPage } from './commands-page';
import { functionsPage } from './functions-page';
import { nodesPage } from './nodes-page';
import { settingsPage } from './settings-page';

const pages = {
  'commands.md': await commandsPage(),
  'settings.md': settingsPage(),
  'graphs/functions.md': functionsPage(),
  'graphs/nodes.md': nodesPage(),
};

for (const [name, text] of Object.entries(pages)) {
  writeFileSync(join(process.argv[2] ?? '.', 'docs/reference', name), `${text}\n`);
}
