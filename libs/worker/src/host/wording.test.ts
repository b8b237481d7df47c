import { Wording } from './wording';

function wordingOf(source) {
  const wording = new Wording();
  wording.note('a.ts', () => source);
  return wording;
}

const ask = (title) => `awaitApproval(ctx, { title: ${title} })`;
const [PAY, WIPE] = [ask(`'Pay?'`), ask(`'Wipe?'`)];

// Each has the code before and after an edit, and the title that its first wait then has.
test.each([
  ['a new title', PAY, ask(`'Pay now?'`), 'Pay now?'],
  ['a constant', `const T = 'Pay?'; ${ask('T')}`, `const T = 'Go?'; ${ask('T')}`, 'Go?'],
  ['a prefix', PAY, ask(`'Urgent: ' + 'Pay?'`), 'Urgent: Pay?'],
  ['a choice of titles', PAY, ask(`big ? 'Really?' : 'Pay?'`), 'Really?'],
  ["a template's value", ask('`Pay${mark}`'), ask('`Pay${marks}`'), 'Pay???'],
  ['one of two that were alike', `${PAY}; ${PAY}`, `${WIPE}; ${PAY}`, 'Wipe?'],
  ['a wait after it', PAY, `${PAY}; ${WIPE}`, 'Pay?'],
  ['an inlined helper', `const f = () => ${PAY}; f()`, `const f = () => ${PAY}; ${PAY}`, 'Pay?'],
])('%s is an edit', (_, before, after, title) => {
  expect(wordingOf(after).isAnother('a.ts', title, wordingOf(before).stampOf('a.ts', 'Pay?'))).toBe(
    false,
  );
});

test.each([
  ['a wait before it', PAY, `${WIPE}; ${PAY}`],
  ['the same in a combinator', `all([${PAY}])`, `all([${WIPE}, ${PAY}])`],
  ['the same, with the old one reworded', PAY, `${WIPE}; ${ask(`'Pay now?'`)}`],
  ['the same, with a title from the input', ask('input.title'), `${WIPE}; ${ask('input.title')}`],
  ['two that change places', `${PAY}; ${WIPE}`, `${WIPE}; ${PAY}`],
  ['its removal', `${PAY}; ${WIPE}`, WIPE],
  ["a helper of the author's", `signOff('Pay?')`, `signOff('Wipe?'); signOff('Pay?')`],
  [
    'a longer list',
    `for (const t of ['Pay?']) ${ask('t')}`,
    `for (const t of ['Wipe?', 'Pay?']) ${ask('t')}`,
  ],
])('%s gives another request', (_, before, after) => {
  expect(
    wordingOf(after).isAnother('a.ts', 'Wipe?', wordingOf(before).stampOf('a.ts', 'Pay?')),
  ).toBe(true);
});
