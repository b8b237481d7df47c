import { aliasesOf } from './aliases';

const KEY_MAKERS = {
  'key:ci': 'member:owner@example.com',
  'key:deploy': 'key:ci',
  'key:laptop': 'member:owner@example.com',
  'key:other': 'member:editor@example.com',
  'key:first': 'key:root',
  'key:second': 'key:root',
};
const OWNERS = ['member:owner@example.com', 'key:ci', 'key:deploy', 'key:laptop'];

test.each([
  ['member:owner@example.com', OWNERS],
  ['key:deploy', OWNERS],
  ['key:first', ['key:first', 'key:root']],
  ['key:root', ['key:root']],
  ['member:viewer@example.com', ['member:viewer@example.com']],
])('%s cannot approve the requests of %j', (actor, aliases) => {
  expect(aliasesOf(actor, KEY_MAKERS)).toEqual(aliases);
});
