import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nodes, scratchFolder, Tenant, useStack } from '@penstock/test-harness';
import { writeXlsx } from 'hucre/xlsx';

const stack = useStack();
let tenant;
let folder;

const graphFile = (rowsFile) => `key: freight
trigger: freight.pre
definition:
  steps:
    # Prices of 2027
    - id: table
      type: decision-table
      config:
        inputs: [ { name: state, type: text, from: state } ]
        outputs: [ { name: price, type: number, target: price } ]
        rowsFile: ${rowsFile}
`;
const CSV = 'Prices;\r\nState;Price\r\nSP|RJ;12,5\r\nAM;80\r\n';
const write = (name, content) => writeFileSync(join(folder, name), content);
const read = (name, within = folder) => readFileSync(join(within, name), 'utf8');
const said = async (...line) => {
  const { stdout, stderr } = await tenant.command(line);
  return stdout + stderr;
};

async function saveRows(rows) {
  const { definition } = (await tenant.rest('GET /api/pipelines/freight')).body;
  definition.nodes[0].config.rows = rows;
  expect((await tenant.rest('PATCH /api/pipelines/freight', { definition })).status).toBe(200);
}

beforeEach(async () => {
  [tenant, folder] = [await Tenant.create(stack), scratchFolder()];
  write('freight.yaml', graphFile('prices.csv'));
  write('prices.csv', CSV);
  await said('pipeline', 'save', join(folder, 'freight.yaml'));
});

test('a change to the file is a version, whose diff shows the cell', async () => {
  write('prices.csv', CSV.replace('80', '85'));
  const cell = '-row 2 (state AM): price 80\n+row 2 (state AM): price 85\n';
  expect(await said('apply', folder)).toContain(cell);
  expect(await said('pipeline', 'diff', 'freight')).toContain(cell);
  expect((await tenant.gate('freight.pre', { state: 'AM' })).body).toMatchObject({
    version: 2,
    output: { price: 85 },
  });
});

test('a fault names the file, the row and the column', async () => {
  write('prices.csv', CSV.replace('80', '1,250'));
  expect(await said('apply', folder)).toContain(
    'prices.csv: Row 4, column "price": "1,250" could be read two ways',
  );
});

test('export leaves the files alone until the rows change, and then writes only the rows', async () => {
  expect(await said('export', folder)).toContain('0 created, 0 updated');
  await saveRows([
    { state: '=1+1', price: 1.125 },
    { state: 'Pará', price: -2 },
  ]);
  expect(await said('export', folder)).toContain('0 created, 1 updated');
  expect([read('freight.yaml'), read('prices.csv')]).toEqual([
    graphFile('prices.csv'),
    "\ufeffstate;price\n'=1+1;1,1250\nPará;-2\n",
  ]);
  expect(await said('apply', folder)).toContain('No changes');
});

test('an export to a new folder has the short form, and the rows in their file', async () => {
  const fresh = scratchFolder();
  await said('export', fresh);
  expect(read('graphs/freight.yaml', fresh)).toBe(graphFile('prices.csv').replace(/ +#.*\n/, ''));
  expect(read('graphs/prices.csv', fresh)).toBe('state,price\nSP|RJ,12.5\nAM,80\n');
  expect(await said('apply', fresh)).toContain('No changes');
});

test('rows that CSV cannot hold go into the YAML, and a workbook is never written over', async () => {
  write(
    'prices.xlsx',
    await writeXlsx({
      sheets: [
        {
          name: 'A',
          rows: [
            ['state', 'price'],
            ['SP', 1],
          ],
        },
      ],
    }),
  );
  write('freight.yaml', graphFile('prices.xlsx'));
  expect(await said('export', folder)).toContain('prices.xlsx is as it was');
  expect(read('freight.yaml')).toBe(graphFile('files-2/prices.csv'));
  expect(await said('apply', folder)).toContain('No changes');

  await saveRows([{ state: 'a|b', price: 1 }]);
  expect(await said('export', folder)).toContain('could not hold the rows');
  await said('apply', folder);
  expect((await tenant.gate('freight.pre', { state: 'a|b' })).body).toMatchObject({
    version: 2,
    output: { price: 1 },
  });
});

test('tables with one id in two branches keep their own files', async () => {
  const branch = (name) => {
    const config = {
      inputs: [{ name: 'state', type: 'text', from: 'state' }],
      outputs: [{ name: 'price', type: 'number', target: name }],
      rowsFile: `${name}.csv`,
    };
    write(config.rowsFile, `state,price\n${name},1\n`);
    return { steps: [{ id: 'table', type: 'decision-table', config }] };
  };
  write(
    'both.json',
    JSON.stringify({
      key: 'both',
      trigger: 'both',
      definition: { steps: [nodes.parallel([branch('a'), branch('b')])] },
    }),
  );
  await said('apply', folder);
  write('a.csv', 'state,price\na,2\n');
  expect(await said('apply', folder, '--dry-run')).toContain(
    '"all/b0/table" @@\n-row 1 (state a): price 1',
  );
  await said('export', folder);
  expect([read('a.csv'), read('b.csv')]).toEqual(['state,price\na,1\n', 'state,price\nb,1\n']);
});
