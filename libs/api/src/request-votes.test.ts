import { create } from '@bufbuild/protobuf';
import { RequestSchema, VoteSchema } from './gen/penstock/hitl/v1/requests_pb';
import { standingOf } from './request-document';
import { agrees } from './request-votes';

test.each([
  ['the same data, written differently', 'approve', '{"a":1.0,"b":2}', '{"b":2,"a":1}', true],
  ['other data', 'approve', '{"a":9007199254740993}', '{"a":9007199254740992}', false],
  ['no data, and some', 'approve', '', '{"a":1}', false],
  ['other data, on denials', 'deny', '{"a":1}', '', true],
  ['data that 0.1.0 did not record', 'approve', undefined, '{"a":1}', true],
])('two votes with %s', (_, actionId, earlier, dataJson, expected) => {
  const vote = create(VoteSchema, { actionId, dataJson: earlier });
  expect(agrees(vote, { actionId, dataJson })).toBe(expected);
});

test('a request that 0.1.0 closed still names all who approved it', () => {
  const request = create(RequestSchema, {
    status: 'ANSWERED',
    votes: ['One', 'Two'].map((name) => ({ name, actionId: 'approve' })),
    answer: { actionId: 'approve', dataJson: '{"amount":100}' },
  });
  expect(standingOf(request)).toBe('Approved by One and Two');
});

test.each([
  [[], ''],
  [['deny'], ''],
  [['approve', 'deny', 'approve'], ' (2 so far)'],
  [['approve', 'postpone'], ' (1 so far)'],
])('a request with the votes %j says how near it is to its quorum', (actionIds, soFar) => {
  const request = create(RequestSchema, {
    status: 'PENDING',
    spec: { quorum: 3, denyQuorum: 2 },
    votes: actionIds.map((actionId) => ({ actionId, dataJson: '' })),
  });
  expect(standingOf(request)).toBe(`Waiting for 3 people to agree${soFar}`);
});
