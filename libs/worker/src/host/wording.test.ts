import { Wording } from './wording';

function wordingOf(source) {
  const wording = new Wording();
  wording.note('a.ts', () => source);
  return wording;
}

const ask = (title) => `awaitApproval(ctx, { title: ${title} })`;
const [PAY, WIPE] = [ask(`'Pay?'`), ask(`'Wipe?'`)];

const identified = (before, after, title) =>
  wordingOf(after).identify('a.ts', title, wordingOf(before).stampOf('a.ts', 'Pay?'));

// Each has the code before and after an edit, and the title that its first wait then has.
test.each([
  ['a new title', PAY, ask(`'Pay now?'`), 'Pay now?'],
  ['a constant', `const T = 'Pay?'; ${ask('T')}`, `const T = 'Go?'; ${ask('T')}`, 'Go?'],
  ['a title that becomes the message', PAY, ask(`'Look', message: 'Pay?'`), 'Look'],
  ['a prefix', PAY, ask(`'Urgent: ' + 'Pay?'`), 'Urgent: Pay?'],
  ['a choice of titles', PAY, ask(`big ? 'Really?' : 'Pay?'`), 'Really?'],
  ["a template's value", ask('`Pay${mark}`'), ask('`Pay${marks}`'), 'Pay???'],
  ['one of two that were alike', `${PAY}; ${PAY}`, `${WIPE}; ${PAY}`, 'Wipe?'],
  ['a wait after it', PAY, `${PAY}; ${WIPE}`, 'Pay?'],
  ['an inlined helper', `const f = () => ${PAY}; f()`, `const f = () => ${PAY}; ${PAY}`, 'Pay?'],
])('%s is an edit', (_, before, after, title) => {
  expect(identified(before, after, title)).toBe('same');
});

test('a new title is an edit, though another pipeline has taken up the old one', () => {
  const after = wordingOf(WIPE);
  after.note('b.pipeline.ts', () => PAY);
  expect(after.identify('a.ts', 'Wipe?', wordingOf(PAY).stampOf('a.ts', 'Pay?'))).toBe('same');
});

test.each([
  ['a wait before it', PAY, `${WIPE}; ${PAY}`],
  ['the same in a combinator', `all([${PAY}])`, `all([${WIPE}, ${PAY}])`],
  ['a wait around it', PAY, ask(`'Wipe?', byActionId: { approve: () => signOff('Pay?') }`)],
  ['two that change places', `${PAY}; ${WIPE}`, `${WIPE}; ${PAY}`],
  ["a helper of the author's", `signOff('Pay?')`, `signOff('Wipe?'); signOff('Pay?')`],
  [
    'a longer list',
    `for (const t of ['Pay?']) ${ask('t')}`,
    `for (const t of ['Wipe?', 'Pay?']) ${ask('t')}`,
  ],
])('%s gives another request', (_, before, after) => {
  expect(identified(before, after, 'Wipe?')).toBe('another');
});

test.each([
  ['a new title and a new wait', PAY, `${WIPE}; ${ask(`'Pay now?'`)}`],
  ['a wait before a title from the input', ask('input.title'), `${WIPE}; ${ask('input.title')}`],
  ['one wait fewer, and its title gone', `${PAY}; ${WIPE}`, WIPE],
])('%s could be either', (_, before, after) => {
  expect(identified(before, after, 'Wipe?')).toBe('doubtful');
});

test('requests are told apart in a file with decorators, an accessor and a using', () => {
  const syntax = 'class A { @b accessor c = 1; constructor(@d e: number) {} } using f = g();';
  expect(identified(`${syntax} ${PAY}`, `${syntax} ${WIPE}; ${PAY}`, 'Wipe?')).toBe('another');
});

test.each([
  ['the same key', 'pay', 'Wipe?', 'same'],
  ['another key', 'wipe', 'Pay?', 'another'],
  ['no key and the same title', undefined, 'Pay?', 'same'],
  ['no key and another title', undefined, 'Wipe?', 'another'],
])('a request that had a key, and now has %s', (_, key, title, found) => {
  const stamp = wordingOf(PAY).stampOf('a.ts', 'Pay?', 'pay');
  expect(wordingOf(`${WIPE}; ${PAY}`).identify('a.ts', title, stamp, key)).toBe(found);
});
