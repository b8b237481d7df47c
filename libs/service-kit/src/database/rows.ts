/**
 * A column's Postgres type and how to read it from a row. `line` is text that is never empty and
 * holds no line break, such as printed JSON. It is sent without escaping every quote.
 */
type Column<Row> = [type: string, read: (row: Row, index: number) => unknown];

export type Columns<Row> = Record<string, Column<Row>>;

/**
 * Makes rows into something to select from, so that one statement can write them all. `source` is
 * named `given`, has the `names` of the columns, and takes `values` as the first parameters.
 */
export function givenRows<Row>(rows: readonly Row[], columns: Columns<NoInfer<Row>>) {
  const names = Object.keys(columns).join(', ');
  const lists = Object.values(columns).map(([type], index) =>
    type === 'line' ? `string_to_table($${index + 1}, E'\\n')` : `unnest($${index + 1}::${type}[])`,
  );
  const values = Object.values(columns).map(([type, read]) =>
    type === 'line' ? rows.map(read).join('\n') : rows.map(read),
  );
  return { names, source: `rows from (${lists.join(', ')}) as given (${names})`, values };
}

/**
 * Joins the tests that have a value, such as `['id <', cursor]`, into conditions and parameters.
 */
export function filtering(tests: [test: string, value: string | undefined][]) {
  const given = tests.filter(([, value]) => value);
  return {
    conditions: given.map(([test], index) => `${test} $${index + 1}`).join(' and '),
    values: given.map(([, value]) => value),
  };
}
