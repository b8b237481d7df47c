/** A column's Postgres type, and how to read it from a row. */
type Column<Row> = [type: string, read: (row: Row, index: number) => unknown];

export type Columns<Row> = Record<string, Column<Row>>;

/**
 * Makes rows into something to select from, so that one statement can write them all. `source` is
 * named `given`, has the `names` of the columns, and takes `values` as the first parameters.
 */
export function givenRows<Row>(rows: readonly Row[], columns: Columns<NoInfer<Row>>) {
  const names = Object.keys(columns).join(', ');
  const lists = Object.values(columns).map(([type], index) => `unnest($${index + 1}::${type}[])`);
  const values = Object.values(columns).map(([type, read]) =>
    type === 'text' ? textArray(rows.map(read)) : rows.map(read),
  );
  return { names, source: `rows from (${lists.join(', ')}) as given (${names})`, values };
}

const TEXT_TYPE = 25;
const INT_BYTES = 4;

/**
 * A `text[]` in Postgres's binary format. The driver would escape each quote in the texts, which are
 * mostly JSON, and Postgres would then take the escapes out again.
 */
function textArray(values: unknown[]): Buffer {
  const texts = values.map((value) => {
    if (value === null || value === undefined || typeof value === 'string') return value ?? null;
    throw new TypeError(`A text column was given a ${typeof value}`);
  });
  // The number of dimensions, whether any element is null, their type, their count and the first index.
  const head = [1, Number(texts.includes(null)), TEXT_TYPE, texts.length, 1];
  const textBytes = texts.reduce((sum, text) => sum + (text ? Buffer.byteLength(text) : 0), 0);
  const buffer = Buffer.allocUnsafe(INT_BYTES * (head.length + texts.length) + textBytes);
  let at = head.reduce((position, number) => buffer.writeInt32BE(number, position), 0);
  for (const text of texts) {
    const bytes = text ? buffer.write(text, at + INT_BYTES) : 0;
    at = buffer.writeInt32BE(text === null ? -1 : bytes, at) + bytes;
  }
  return buffer;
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
