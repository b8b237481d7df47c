import { create } from '@bufbuild/protobuf';
import { RequestSchema, requestSpecOf } from '@penstock/api';
import { plainText } from '../text/spans';
import { requestContent } from './request-content';

function cardOf(kind, options, state = {}) {
  const spec = requestSpecOf(kind, { title: 'Well?', ...options });
  const request = create(RequestSchema, { status: 'PENDING', spec, ...state });
  const { spans, buttons = [] } = requestContent(request, {
    kind: 'slack',
    occasion: 'asked',
    consoleUrl: 'https://penstock.example',
  });
  return { lines: plainText(spans).split('\n'), labels: buttons.flat().map(({ text }) => text) };
}

test('options that are too long for a button are shown whole, and told apart by number', () => {
  const options = ['insured', 'uninsured'].map((end) => `${'Ship it, '.repeat(10)}${end}`);
  const { lines, labels } = cardOf('question', { options });
  expect(lines).toEqual(expect.arrayContaining([`1. ${options[0]}`, `2. ${options[1]}`]));
  expect(labels).toEqual([expect.stringMatching(/^1\. Ship/), expect.stringMatching(/^2\. Ship/)]);
  expect(cardOf('question', { options: ['Red', 'Blue'] }).labels).toEqual(['Red', 'Blue']);
});

test('a typed "Approve" does not read as a vote', () => {
  const state = {
    votes: [{ name: 'One', channel: 'slack', actionId: 'approve' }],
    comments: [{ name: 'Two', channel: 'slack', note: 'Approve' }],
  };
  expect(cardOf('approval', { quorum: 2 }, state).lines.slice(-2)).toEqual([
    'One, by slack: Approve',
    'Comment from Two, by slack: Approve',
  ]);
});

test.each([
  [['files:read'], 'It gives files:read'],
  [[], 'It gives none of these.'],
])('a grant that is approved for %j says so', (approvedCapabilities, line) => {
  const state = { status: 'ANSWERED', answer: { actionId: 'approve', approvedCapabilities } };
  const capabilities = ['files:read', 'files:write'];
  expect(cardOf('grant', { capabilities }, state).lines.at(-1)).toBe(line);
});

test('an approval with a form says what data its buttons give, and where the form is', () => {
  const responseSchema = { properties: { amount: {}, rush: { default: true } } };
  expect(cardOf('approval', { responseSchema }).lines.at(-1)).toBe(
    'A button gives only {"rush":true}. To fill in the form, open https://penstock.example',
  );
});

describe('under a quorum', () => {
  const cardAfter = (...data) => {
    const votes = data.map((each, index) => ({
      name: `Voter ${index}`,
      channel: 'api',
      actionId: 'approve',
      dataJson: JSON.stringify(each),
    }));
    return cardOf('approval', { quorum: 3, responseSchema: {} }, { votes });
  };

  test('each distinct data is shown, and has a button that agrees to it', () => {
    const { lines, labels } = cardAfter({ amount: 100 }, { amount: 9000 }, { amount: 100 });
    expect(lines).toEqual(expect.arrayContaining(['{"amount":100}', '{"amount":9000}']));
    expect(labels).toEqual(['Approve, like Voter 0', 'Approve, like Voter 1', 'Deny']);
  });

  test('no button agrees to data that is too long to be shown whole', () => {
    expect(cardAfter({ text: 'a'.repeat(1000) }).labels).toEqual(['Deny']);
  });
});
