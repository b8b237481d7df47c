import { createHmac } from 'node:crypto';
import { decodeJwt, errors, jwtVerify, SignJWT } from 'jose';
import type { Identity, Issuer } from './issuer';

const OWN_ISSUER = 'penstock';

/**
 * Tells who holds a token. Some issuers vouch for an address only at UserInfo, which an ID token cannot
 * ask. A sign-in then gets a token of Penstock's own, which says the same and ends at the same time.
 */
export class SessionTokens {
  private readonly key: Uint8Array;

  /** `secret` is one that every replica of the registry has, and no other service. */
  constructor(
    readonly issuer: Issuer,
    secret: string,
  ) {
    this.key = createHmac('sha256', secret).update(`sessions of ${issuer.settings.url}`).digest();
  }

  /** The token that a browser is to send, for those that the issuer has given. */
  async open(idToken: string, accessToken: string) {
    const identity = await this.issuer.verify(idToken, accessToken);
    if (!identity) return undefined;
    const { subject, email, expiresAt } = identity;
    if (!email || decodeJwt(idToken).email_verified === true) return { token: idToken, expiresAt };
    const token = await new SignJWT({ iss: OWN_ISSUER, sub: subject, email })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime(expiresAt)
      .sign(this.key);
    return { token, expiresAt };
  }

  async identityOf(token: string): Promise<Identity | undefined> {
    try {
      if (decodeJwt(token).iss !== OWN_ISSUER) return await this.issuer.verify(token);
      const { payload } = await jwtVerify<{ sub: string; email: string; exp: number }>(
        token,
        this.key,
      );
      return {
        subject: payload.sub,
        email: payload.email,
        expiresAt: new Date(payload.exp * 1000),
      };
    } catch (error) {
      if (error instanceof errors.JOSEError) return undefined;
      throw error;
    }
  }
}
