import { constants, generateKeyPairSync, privateDecrypt, randomBytes } from 'node:crypto';
import { Long, type mtp } from '@mtcute/node';
import {
  generateKeyAndIvFromNonce,
  NodeCryptoProvider,
  parsePublicKey,
} from '@mtcute/node/utils.js';
import { bytesOf, GENERATOR, numberOf, power, PRIME, sha1, sha256, xor } from './numbers';
import { decode, encode } from './schema';

export const ciphers = new NodeCryptoProvider();

/** The product of two primes, which the client must factor. */
const PQ = Buffer.from('17ed48941a08f981', 'hex');

export type ServerKey = ReturnType<typeof newServerKey>;

export function newServerKey() {
  for (;;) {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const pem = publicKey.export({ type: 'pkcs1', format: 'pem' }).toString();
    const { fingerprint } = parsePublicKey(ciphers, pem);
    // mtcute does not find a key whose fingerprint starts with a zero.
    if (!fingerprint.startsWith('0')) return { pem, privateKey, fingerprint };
  }
}

/** The server's side of making an authorization key: https://core.telegram.org/mtproto/auth_key */
export class KeyExchange {
  private readonly serverNonce = randomBytes(16);
  private readonly exponent = numberOf(randomBytes(32));
  private newNonce: Uint8Array = new Uint8Array();

  constructor(
    private readonly serverKey: ServerKey,
    private readonly onKey: (key: Buffer, salt: Buffer) => void,
  ) {}

  answer(request: mtp.TlObject): mtp.TlObject {
    if (request._ === 'mt_req_DH_params') return this.offer(request);
    if (request._ === 'mt_set_client_DH_params') return this.agree(request);
    if (request._ !== 'mt_req_pq_multi') throw new Error(`${request._} came unencrypted`);
    return {
      _: 'mt_resPQ',
      nonce: request.nonce,
      serverNonce: this.serverNonce,
      pq: PQ,
      serverPublicKeyFingerprints: [Long.fromString(this.serverKey.fingerprint, true, 16)],
    };
  }

  private offer({ nonce, encryptedData }: mtp.RawMt_req_DH_params): mtp.TlObject {
    const { serverNonce } = this;
    const key = { key: this.serverKey.privateKey, padding: constants.RSA_NO_PADDING };
    const outer = privateDecrypt(key, encryptedData);
    const aesKey = xor(outer.subarray(0, 32), sha256(outer.subarray(32)));
    const padded = ciphers.createAesIge(aesKey, Buffer.alloc(32)).decrypt(outer.subarray(32));
    this.newNonce = decode<mtp.RawMt_p_q_inner_data_dc>(
      padded.subarray(0, 192).toReversed(),
    ).newNonce;

    const offer: mtp.TlObject = {
      _: 'mt_server_DH_inner_data',
      nonce,
      serverNonce,
      g: Number(GENERATOR),
      dhPrime: bytesOf(PRIME),
      gA: bytesOf(power(GENERATOR, this.exponent)),
      serverTime: Math.floor(Date.now() / 1000),
    };
    const inner = encode(offer);
    const whole = Buffer.concat([sha1(inner), inner, randomBytes(-(20 + inner.length) & 15)]);
    return {
      _: 'mt_server_DH_params_ok',
      nonce,
      serverNonce,
      encryptedAnswer: this.cipher().encrypt(whole),
    };
  }

  private agree({ nonce, encryptedData }: mtp.RawMt_set_client_DH_params): mtp.TlObject {
    const { serverNonce, newNonce } = this;
    const { gB } = decode<mtp.RawMt_client_DH_inner_data>(
      this.cipher().decrypt(encryptedData).subarray(20),
    );
    const padded = bytesOf(power(numberOf(gB), this.exponent));
    // mtcute drops a key's leading zeros, so such a key is turned down.
    const key = padded.subarray(padded.findIndex((byte) => byte !== 0));
    const proof = (step: number) =>
      sha1(newNonce, Buffer.of(step), sha1(key).subarray(0, 8)).subarray(4);
    if (key.length < 256) {
      return { _: 'mt_dh_gen_retry', nonce, serverNonce, newNonceHash2: proof(2) };
    }
    this.onKey(key, xor(newNonce.subarray(0, 8), serverNonce));
    return { _: 'mt_dh_gen_ok', nonce, serverNonce, newNonceHash1: proof(1) };
  }

  private cipher() {
    return ciphers.createAesIge(
      ...generateKeyAndIvFromNonce(ciphers, this.serverNonce, this.newNonce),
    );
  }
}
