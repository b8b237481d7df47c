import { Redactor } from '@penstock/service-kit';
import { forPeople } from './redaction';

const redactor = new Redactor(['email']).note({ email: 'buyer@example.com' });

test('a file is sent without the value', () => {
  const file = { name: 'a.csv', base64: btoa('mail\nbuyer@example.com\n') };
  expect(atob(forPeople({ file }, redactor).file.base64)).toBe('mail\n[redacted]\n');
});

test('a question is refused if its answer could be a redacted value', () => {
  expect(() => forPeople({ options: ['buyer@example.com', 'None'] }, redactor)).toThrow('redacts');
});
