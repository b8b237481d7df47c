import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@penstock/test-harness';
import { writeXlsx } from 'hucre/xlsx';
import { readRowsFile } from './rows-file';

const table = {
  inputs: [
    { name: 'state', type: 'text', from: 'state' },
    { name: 'weight', type: 'number', from: 'weight' },
  ],
  outputs: [{ name: 'unitPrice', type: 'number', target: 'price' }],
  rows: [],
};
const ROWS = [
  { state: ['SP', 'RJ'], weight: '[0..10.5)', unitPrice: 12.5 },
  { state: 'Pará', unitPrice: 1280.75 },
];
const folder = scratchFolder();

function read(content, name = 'rows.csv', columns = table) {
  writeFileSync(join(folder, name), content);
  return readRowsFile(join(folder, name), columns);
}

test.each([
  ['a clean file', 'state,weight,unitPrice\nSP|RJ,[0..10.5),12.5\nPará,,1280.75\n'],
  [
    'a program that prints doubles',
    'state,weight,unitPrice\nSP|RJ,[0..10.499999999999998),12.500000000000002\nPará,,1280.75',
  ],
  [
    'Excel in Brazil',
    '\ufeffFreight, 2027;;\r\n;;\r\nSTATE;Weight ;Unit price\r\nSP | RJ;[0..10,5);R$ 12,50\r\n;;\r\nPará;;1.280,75\r\n;;\r\n',
  ],
  [
    'Excel in English',
    'notes,unit_price,weight,state\n"a, b",$12.50,[0 .. 10.5),SP|RJ\n,"1,280.75",,Para\u0301',
  ],
  [
    'Unicode text',
    Buffer.from(
      '\ufeffstate\tweight\tunitPrice\rSP|RJ\t[0..10,5)\t1.25E+01\rPará\t\t1\u00a0280,75',
      'utf16le',
    ),
  ],
])('%s', async (_, content) => {
  expect(await read(content)).toMatchObject({ faults: [], rows: ROWS });
});

const HEADER = 'Title\nstate;weight;unitPrice\n';

test.each([
  [
    `${HEADER}SP;;1,250\nRJ;;2,5`,
    'Row 3, column "unitPrice": "1,250" could be read two ways. Write 1250 for the whole number, or 1,2500 for the fraction.',
  ],
  [`${HEADER}SP;>= 1.000;2`, 'Row 3, column "weight": "1.000" could be read two ways.'],
  [`${HEADER}SP;;`, 'Row 3: It has no output.'],
  [`${HEADER}SP;;12 kg`, '"12 kg" is not a number'],
  [`${HEADER}SP;1-6;1`, 'Write a range like [1..6]'],
  [`${HEADER}#N/A;;1`, "the spreadsheet's error #N/A"],
  [`${HEADER}-;;1`, 'For "any", leave the cell empty'],
  [`${HEADER}SP;< 1;1\nsp;> 1;1`, 'Row 4, column "state": "sp" is spelt "SP" in row 3.'],
  [`${HEADER}SP;;1\nTotal;;1`, 'Row 4: This looks like a row of totals'],
  [`${HEADER}SP;<= 5;1\n\nSP;>= 5;1`, 'row 3 and row 5 both match state "SP" and weight 5.'],
  [`${HEADER}SP;[5..1];1`, 'Row 3, column "weight": The range [5..1] is empty.'],
  ['state,weight,unitPrice\nSP,>= 1.000,12', '"1.000" could be read two ways'],
  ['state,weight,unitPrice\nSP,,12,5', 'Row 2: It has 4 cells, and the header has 3.'],
  ['state,wieght,unitPrice\nSP,,1', 'The header in row 1 lacks "weight".'],
  ['state,weight,unitPrice,State\nSP,,1,RJ', 'has "state" more than once'],
  ['state,weight,unitPrice\n"SP,,1', 'not valid CSV'],
  [HEADER, 'There are no rows below the header.'],
  ['', 'There is no header.'],
])('%j is refused', async (content, fault) => {
  expect((await read(content)).faults).toEqual([expect.stringContaining(fault)]);
});

test('dates are read in the order that the file shows, and are never guessed', async () => {
  const dated = { ...table, inputs: [{ name: 'day', type: 'date', from: 'day' }] };
  const daysOf = async (...days) => {
    const { rows, faults } = await read(
      `day,unitPrice\n${days.map((day) => `${day},1`).join('\n')}`,
      'days.csv',
      dated,
    );
    return faults[0] ?? rows.map(({ day }) => day);
  };
  expect(await daysOf('03/02/2027', '>= 15/02/2027')).toEqual(['2027-02-03', '>= 2027-02-15']);
  expect(await daysOf('3/2/2027', '2/15/2027')).toEqual(['2027-03-02', '2027-02-15']);
  expect(await daysOf('03/02/2027')).toContain('could have its day or its month first');
  expect(await daysOf('46400')).toContain('is not a date');
});

test('a workbook is read as it is shown: its merged cells, its leading zeros and its 15 digits', async () => {
  const rows = [
    ['Freight'],
    ['State', 'Weight', 'Unit price'],
    ['SP', '< 1', 0.1 + 0.2],
    [null, '>= 1', 1.125],
    [1310100, null, 3],
  ];
  const sheet = {
    name: 'Prices',
    rows,
    merges: [{ startRow: 2, endRow: 3, startCol: 0, endCol: 0 }],
    cells: new Map([['4,0', { value: 1310100, style: { numFmt: '00000\\-000' } }]]),
  };
  const workbook = await writeXlsx({ sheets: [{ name: 'Notes', rows: [['state']] }, sheet] });
  expect(await read(workbook, 'rows.XLSX')).toMatchObject({
    faults: [],
    rows: [
      { state: 'SP', weight: '< 1', unitPrice: 0.3 },
      { state: 'SP', weight: '>= 1', unitPrice: 1.125 },
      { state: '01310-100', unitPrice: 3 },
    ],
  });

  const twice = await writeXlsx({ sheets: [sheet, { ...sheet, name: 'Last year' }] });
  expect((await read(twice, 'twice.xlsx')).faults).toEqual([
    expect.stringContaining('"Prices" and "Last year"'),
  ]);
  const unsaved = {
    ...sheet,
    cells: new Map([['2,1', { value: null, formula: 'B9' }]]),
    rows: rows.with(2, ['SP', null, 1]),
  };
  expect((await read(await writeXlsx({ sheets: [unsaved] }), 'unsaved.xlsx')).faults).toEqual([
    expect.stringContaining('#UNCALCULATED!'),
  ]);
});
