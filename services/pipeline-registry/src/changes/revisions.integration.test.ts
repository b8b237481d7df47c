import { Database } from '@penstock/service-kit';
import { eventually, startBackends, useParts } from '@penstock/test-harness';
import { schema } from '../schema/schema';
import { appendRevisions, revisionsSince } from './revisions';

const keep = useParts();

test('a follower gets the topics that it has missed or, failing that, word to start afresh', async () => {
  const database = keep(new Database(await keep(await startBackends()).context(), schema));
  await eventually(() => expect(database.isOpen).toBe(true));
  const append = (topics) => database.use((sql) => appendRevisions(sql, topics));
  const since = (revision) => database.use((sql) => revisionsSince(sql, revision));

  expect(await since(0n)).toEqual({ revision: 0n, topics: [], everything: false });
  await append(['a', 'b']);
  expect(await since(1n)).toEqual({ revision: 2n, topics: ['b'], everything: false });
  // A new follower, and one that is ahead of a restored database.
  expect(await since(-1n)).toMatchObject({ revision: 2n, everything: true });
  expect(await since(5n)).toMatchObject({ revision: 2n, everything: true });

  await append(Array(10_000).fill('filler'));
  await append(['c']);
  expect(await since(1n)).toEqual({ revision: 10_003n, topics: [], everything: true });
});
