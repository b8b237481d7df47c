import { unavailable } from '@penstock/api';
import { isRetryableStatus } from '@penstock/service-kit/egress/statuses';
import { createRemoteJWKSet, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { discoveryUrlOf, type IssuerSettings } from './issuer-settings';

/** This is shorter than the time for which the other services wait for the registry. */
const TIMEOUT_MS = 1500;
/** A token under a new key is refused for this long at most. */
const REFETCH_AFTER_MS = 5000;
const USER_INFO_KEPT_MS = 5 * 60_000;

const discoverySchema = z.object({
  issuer: z.string(),
  jwks_uri: z.url(),
  userinfo_endpoint: z.url().optional(),
});

/** Amazon Cognito writes it as text. */
const flag = z.union([z.boolean(), z.stringbool()]).optional().catch(undefined);

const addressSchema = z.object({
  sub: z.string().optional(),
  email: z.string().optional().catch(undefined),
  email_verified: flag,
  /** Entra ID's word that the tenant owns the address's domain. */
  xms_edov: flag,
});

const claimsSchema = addressSchema.extend({ exp: z.number().max(253_402_300_799) });

type Address = z.output<typeof addressSchema>;

/** Who a token says that its holder is. */
export interface Identity {
  subject: string;
  /** Only if the issuer vouches for it. */
  email: string | undefined;
  expiresAt: Date;
}

/** The installation's OpenID provider. It is first asked for its keys when a token comes. */
export class Issuer {
  private discovered: ReturnType<Issuer['discover']> | undefined;
  private readonly userInfos = new LRUCache<string, Address>({
    max: 10_000,
    ttl: USER_INFO_KEPT_MS,
  });

  constructor(readonly settings: IssuerSettings) {}

  /**
   * Gives nothing for a token that does not hold. While the issuer is away, it is UNAVAILABLE. If the
   * token does not say whether its address is verified, UserInfo is asked with the access token.
   */
  async verify(token: string, accessToken = token): Promise<Identity | undefined> {
    const payload = await this.payloadOf(token);
    const { data: claims } = claimsSchema.safeParse(payload);
    const subject = payload?.[this.settings.subjectClaim];
    if (!claims || typeof subject !== 'string' || subject === '') return undefined;

    const isSilent = (claims.email_verified ?? claims.xms_edov) === undefined;
    const address = isSilent ? await this.userInfo(accessToken) : claims;
    // An answer about someone else than the ID token's holder must not be used.
    const isTheirs = accessToken === token || address.sub === claims.sub;
    const isVerified = isTheirs && (address.email_verified ?? address.xms_edov);
    const email = isVerified ? address.email?.toLowerCase() : undefined;
    return { subject, email, expiresAt: new Date(claims.exp * 1000) };
  }

  private async payloadOf(token: string) {
    try {
      const { issuer, keys } = await (this.discovered ??= this.discover());
      const audience = [this.settings.audience, this.settings.clientId];
      return (await jwtVerify(token, keys, { issuer, audience, clockTolerance: '30s' })).payload;
    } catch (error) {
      if (isTokenAtFault(error)) return undefined;
      this.discovered = undefined;
      throw unavailable('The OIDC issuer did not give its keys.', error);
    }
  }

  /** It is empty for a token that UserInfo does not take, such as an ID token. */
  private async userInfo(accessToken: string): Promise<Address> {
    const known = this.userInfos.get(accessToken);
    const url = (await this.discovered)?.userInfoUrl;
    if (known || !url) return known ?? {};
    try {
      const response = await fetch(url, {
        headers: { accept: 'application/json', authorization: `Bearer ${accessToken}` },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (isRetryableStatus(response.status)) throw new Error(`It answered ${response.status}`);
      const body: unknown = await response.json().catch(() => {});
      const address = (response.ok && addressSchema.safeParse(body).data) || {};
      this.userInfos.set(accessToken, address);
      return address;
    } catch (error) {
      throw unavailable("The OIDC issuer's UserInfo did not answer.", error);
    }
  }

  private async discover() {
    const bare = (url: string) => url.replace(/\/$/, '');
    const response = await fetch(discoveryUrlOf(this.settings), {
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const {
      issuer,
      jwks_uri: keysUrl,
      userinfo_endpoint: userInfoUrl,
    } = discoverySchema.parse(await response.json());
    if (bare(issuer) !== bare(this.settings.url)) throw new Error(`It calls itself ${issuer}`);
    const options = { timeoutDuration: TIMEOUT_MS, cooldownDuration: REFETCH_AFTER_MS };
    const keys: JWTVerifyGetKey = createRemoteJWKSet(new URL(keysUrl), options);
    return { issuer, keys, userInfoUrl };
  }
}

/** A key set that cannot be fetched or read gives one of these three, or no error of jose's. */
function isTokenAtFault(error: unknown): boolean {
  const ofIssuer = [errors.JOSEError.code, errors.JWKSTimeout.code, errors.JWKSInvalid.code];
  return error instanceof errors.JOSEError && !ofIssuer.includes(error.code);
}
