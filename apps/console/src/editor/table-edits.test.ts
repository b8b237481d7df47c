import { withColumns } from './table-edits';

const tableOf = (names, rows) => ({ inputs: names.map((name) => ({ name })), outputs: [], rows });

test("cells follow a column's name as it is typed, also by way of another's", () => {
  let table = tableOf(['kg', 'k'], [{ kg: 1, k: 2 }]);
  for (const name of ['k', '', 'w']) table = withColumns(table, tableOf([name, 'k'], table.rows));
  expect(table.rows).toEqual([{ w: 1, k: 2 }]);
});

test('cells go with a column that is removed, and stay when columns move', () => {
  const table = tableOf(['a', 'b'], [{ a: 1, b: 2 }]);
  expect(withColumns(table, tableOf(['b'], table.rows)).rows).toEqual([{ b: 2 }]);
  expect(withColumns(table, tableOf(['b', 'a'], table.rows)).rows).toEqual(table.rows);
});
