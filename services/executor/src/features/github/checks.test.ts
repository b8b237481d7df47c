import { checkRun } from '../../triggers/webhooks/github/shapes';
import { settlementOf } from './checks';

const at = (minute) => new Date(Date.UTC(2027, 0, 1, 0, minute)).toISOString();

/** Each run is its suite, its name, its conclusion, and the minutes in which it began and ended. */
test.each([
  [
    'a cancelled workflow that has run again',
    'success',
    [
      [1, 'test', 'cancelled', 0, 2],
      [2, 'test', 'success', 1, 5],
    ],
  ],
  [
    'a failed workflow that was triggered again',
    'success',
    [
      [1, 'title', 'failure', 0, 1],
      [2, 'title', 'success', 7, 8],
    ],
  ],
  [
    'a new run that fails',
    'failure',
    [
      [1, 'test', 'success', 0, 1],
      [2, 'test', 'failure', 7, 8],
    ],
  ],
  [
    'two workflows with a job of one name',
    'failure',
    [
      [1, 'build', 'failure', 0, 2],
      [2, 'build', 'success', 0, 5],
    ],
  ],
  [
    'the same, where one job has waited for another',
    'failure',
    [
      [1, 'build', 'failure', 0, 2],
      [2, 'lint', 'success', 0, 4],
      [2, 'build', 'success', 4, 5],
    ],
  ],
  [
    'a cancelled job with no namesake',
    'success',
    [
      [1, 'plan', 'cancelled', 0, 1],
      [1, 'test (matrix)', 'cancelled', 1, 1],
      [2, 'plan', 'success', 1, 2],
    ],
  ],
  [
    'a cancelled workflow that has not run again',
    'failure',
    [
      [1, 'test', 'cancelled', 0, 2],
      [2, 'lint', 'success', 3, 5],
    ],
  ],
])('%s ends in %s', (_, expected, runs) => {
  const checks = runs.map(([suite, name, conclusion, began, ended], id) =>
    checkRun.parse({
      id,
      name,
      conclusion,
      check_suite: { id: suite },
      started_at: at(began),
      completed_at: at(ended),
    }),
  );
  expect(settlementOf(checks).conclusion).toBe(expected);
});
