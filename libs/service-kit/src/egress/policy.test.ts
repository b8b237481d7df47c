import { egressPolicySetting } from './policy';

// These ask the policy alone. Nothing is sent to any of the addresses.
const permits = (allow, url, address) =>
  egressPolicySetting.parse(allow).permits(new URL(url), address);

test.each(
  [
    ['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.1.1', '100.64.0.1'],
    ['198.18.0.1', '224.0.0.1', '240.0.0.1', '255.255.255.255', '192.0.2.1'],
    ['::', '::1', 'fe80::1', 'fd00::1', 'ff02::1', '2001:db8::1'],
    // IPv4 inside IPv6: mapped, compatible, NAT64 and 6to4.
    ['::ffff:10.0.0.1', '::a00:1', '64:ff9b::a00:1', '2002:a00:1::'],
  ].flat(),
)('%s is refused by default', (address) => {
  expect(permits('', 'http://erp.example', address)).toBe(false);
});

test.each(['93.184.215.14', '2606:2800:21f:cb07::1', '::ffff:93.184.215.14'])(
  '%s is public',
  (address) => {
    expect(permits('', 'http://erp.example', address)).toBe(true);
  },
);

test.each([
  ['10.0.0.0/8', 'http://erp.example', '10.9.9.9', true],
  ['10.0.0.0/8', 'http://erp.example', '::ffff:10.9.9.9', true],
  ['10.0.0.0/8', 'http://erp.example', '192.168.0.1', false],
  ['10.0.0.0/8:443', 'https://erp.example', '10.0.0.1', true],
  ['10.0.0.0/8:443', 'http://erp.example', '10.0.0.1', false],
  ['10.0.0.7', 'http://erp.example', '10.0.0.7', true],
  ['10.0.0.7:81', 'http://10.0.0.7:82', '10.0.0.7', false],
  ['a.example, erp.example:8080,', 'http://erp.example:8080', '10.0.0.1', true],
  ['erp.example', 'http://other.example', '10.0.0.1', false],
  ['fd00::/8', 'http://erp.example', 'fd00::1', true],
  ['[fd00::]/8:80', 'http://erp.example', 'fd00::1', true],
  ['[::1]:80', 'http://[::1]', '::1', true],
])('with %j, %s at %s: %s', (allow, url, address, expected) => {
  expect(permits(allow, url, address)).toBe(expected);
});

test.each(['10.0.0.0/33', 'http://erp.example', '*'])('%j is a bad setting', (allow) => {
  expect(() => egressPolicySetting.parse(allow)).toThrow('not a host or CIDR range');
});
