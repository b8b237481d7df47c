import { NODE_TYPES } from '@penstock/graph';
import { unknownName } from '@penstock/validation';

const TYPES = [...NODE_TYPES.keys()];
const KEYS = ['key', 'trigger', 'definition', 'name', 'enabled', 'etag', 'id', 'timeoutMs'];
const OPERATORS = ['eq', 'ne', 'gte', 'in', 'contains'];

test.each([
  ['webhook', TYPES, undefined],
  ['remarks', KEYS, undefined],
  ['tags', KEYS, undefined],
  ['includes', OPERATORS, undefined],
  ['x', ['y'], undefined],
  ['swich', TYPES, 'switch'],
  ['wiat', TYPES, 'wait'],
  ['foreach', TYPES, 'for-each'],
  ['http', TYPES, 'http-request'],
  ['TRIGGER', KEYS, 'trigger'],
  ['timeout', KEYS, 'timeoutMs'],
  ['finanse', ['role:viewer', 'group:finance'], 'group:finance'],
  ['equals', OPERATORS, 'eq'],
])('the suggestion for %s', (name, valid, suggestion) => {
  expect(/Did you mean "(.*?)"/.exec(unknownName('name', name, valid))?.[1]).toBe(suggestion);
});

test('with no near miss, the choices are listed', () => {
  expect(unknownName('branch', 'yes', ['then', 'else'])).toBe(
    'Unknown branch "yes". The choices are "then", "else".',
  );
  expect(unknownName('branch', 'yes', ['success'])).toBe(
    'Unknown branch "yes". The only choice is "success".',
  );
});
