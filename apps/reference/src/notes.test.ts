import { requireSameNames } from './notes';

test('a name with no note, and a note for no name, both stop the generator', () => {
  expect(() => requireSameNames('the functions', ['sum', 'trim'], ['sum', 'strip'])).toThrow(
    'Among the functions, "trim" has no note and "strip" does not exist.',
  );
});
