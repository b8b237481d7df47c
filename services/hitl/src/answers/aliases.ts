/**
 * The actors whose requests count as this actor's own: itself, whoever made it if it is a key, and
 * so on upwards. Where that leads to a member, all keys that go back to the same member count too.
 * Keys that only share a key as their maker stay apart, since that is how keys are handed to people.
 *
 * `keyMakers` gives each key's maker, both as actors.
 */
export function aliasesOf(actor: string, keyMakers: Record<string, string>): string[] {
  const makersOf = (each: string): string[] => {
    const maker = keyMakers[each];
    return maker ? [each, ...makersOf(maker)] : [each];
  };
  const own = makersOf(actor);
  const member = own.find((each) => each.startsWith('member:'));
  if (!member) return own;
  return [member, ...Object.keys(keyMakers).filter((key) => makersOf(key).includes(member))];
}
