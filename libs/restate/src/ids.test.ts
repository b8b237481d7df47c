import { invocationBytes, invocationOfAwakeable, isInvocationId } from './ids';

// As Restate 1.8.1 gave them.
const INVOCATION = 'inv_1fmX3lborDI43Q8nCgx7DgnT6xjOtCy8T3';
const AWAKEABLE = 'sign_1UM-X98G3BrMlSSSEJyO5LulYsmvGFjN-AAAAEQ';

test("an awakeable's id names its invocation", () => {
  expect(invocationOfAwakeable(AWAKEABLE)).toBe(INVOCATION);
  expect(`sign_1${invocationBytes(INVOCATION).toString('base64url')}AAAAEQ`).toBe(AWAKEABLE);
});

test("the signal that cancels a run does not pass for an awakeable's", () => {
  expect(invocationOfAwakeable(AWAKEABLE.replace(/EQ$/, 'AQ'))).toBeUndefined();
});

test.each([
  [INVOCATION, true],
  [`inv_1${'Z'.repeat(33)}`, false],
  ["inv_1') or ('1", false],
])('%s is an invocation id: %s', (id, isOne) => {
  expect(isInvocationId(id)).toBe(isOne);
});
