import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { Long, type tl } from '@mtcute/node';
import { bytesOf, GENERATOR, numberOf, power, PRIME, sha256, xor } from './numbers';

/** The server's side of one check of a two-step password, which is by SRP. */
export function challengeFor(password: string) {
  const [salt1, salt2] = [randomBytes(40), randomBytes(16)];
  const [p, g] = [bytesOf(PRIME), bytesOf(GENERATOR)];
  const salted = (data: Uint8Array, salt: Buffer) => sha256(salt, data, salt);
  const first = salted(salted(Buffer.from(password), salt1), salt2);
  const x = numberOf(salted(pbkdf2Sync(first, salt1, 100_000, 64, 'sha512'), salt2));
  const verifier = power(GENERATOR, x);
  const b = numberOf(randomBytes(32));
  const srpB = bytesOf((numberOf(sha256(p, g)) * verifier + power(GENERATOR, b)) % PRIME);
  const algorithm = {
    _: 'passwordKdfAlgoSHA256SHA256PBKDF2HMACSHA512iter100000SHA256ModPow',
    salt1,
    salt2,
    g: Number(GENERATOR),
    p,
  } as const;
  const question: tl.account.RawPassword = {
    _: 'account.password',
    hasPassword: true,
    currentAlgo: algorithm,
    srpB,
    srpId: Long.ONE,
    newAlgo: algorithm,
    newSecureAlgo: { _: 'securePasswordKdfAlgoUnknown' },
    secureRandom: randomBytes(32),
  };
  return {
    question,
    isMetBy({ A, M1 }: tl.RawInputCheckPasswordSRP): boolean {
      const shared = power((numberOf(A) * power(verifier, numberOf(sha256(A, srpB)))) % PRIME, b);
      const group = xor(sha256(p), sha256(g));
      return sha256(group, sha256(salt1), sha256(salt2), A, srpB, sha256(bytesOf(shared))).equals(
        M1,
      );
    },
  };
}
