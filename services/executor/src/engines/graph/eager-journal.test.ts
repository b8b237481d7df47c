import { EagerJournal } from './eager-journal';
import { BRIEF_MS } from './journal';
import { StepBatches } from './step-batches';

afterEach(() => vi.useRealTimers());

test('steps whose publishing failed are sent again under their own batch, and not with the end', async () => {
  vi.useFakeTimers();
  const sent = [];
  const publish = async ({ number }) => {
    if (sent.push(number) === 1) throw new Error('No acknowledgement came in time');
  };
  const journal = new EagerJournal({
    batches: new StepBatches(Date.now),
    reporter: { publish },
    beforeWork: async () => {},
    commit: async () => ({ isHeld: true }),
  });
  await journal.entry('0/1', () => vi.advanceTimersByTimeAsync(BRIEF_MS));
  journal.cut();
  await journal.close();
  expect(sent).toEqual([0, 0]);
  expect(journal.unpublished().map(({ number }) => number)).toEqual([1]);
});
