import { invalidField, timestampOf, unavailable } from '@penstock/api';
import { unauthenticated } from '@penstock/service-kit';
import * as oidc from 'openid-client';
import { discoveryUrlOf } from '../members/issuer-settings';
import type { SessionTokens } from '../members/session-tokens';

const TIMEOUT_SECONDS = 10;

/** OIDC's authorization code flow with PKCE. All that it must remember is in the browser's proof. */
export class SignInFlow {
  private discovered: Promise<oidc.Configuration> | undefined;
  private readonly redirectUrl: string;

  constructor(
    private readonly sessions: SessionTokens,
    publicUrl: string,
  ) {
    this.redirectUrl = `${publicUrl}/console/signed-in`;
  }

  async begin() {
    const { scopes, extraParameters } = this.sessions.issuer.settings;
    const [verifier, state] = [oidc.randomPKCECodeVerifier(), oidc.randomState()];
    const url = oidc.buildAuthorizationUrl(await this.configuration(), {
      ...extraParameters,
      redirect_uri: this.redirectUrl,
      scope: scopes,
      state,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, proof: `${verifier}.${state}` };
  }

  complete(query: string, proof: string) {
    const [pkceCodeVerifier, expectedState] = proof.split('.');
    if (!pkceCodeVerifier || !expectedState) {
      throw invalidField('', 'This sign-in was not started in this tab. Sign in again.');
    }
    const url = Object.assign(new URL(this.redirectUrl), { search: query });
    return this.trade((configuration) =>
      oidc.authorizationCodeGrant(configuration, url, { pkceCodeVerifier, expectedState }),
    );
  }

  async renew(refreshToken: string) {
    const signIn = await this.trade((configuration) =>
      oidc.refreshTokenGrant(configuration, refreshToken),
    );
    return { ...signIn, refreshToken: signIn.refreshToken ?? refreshToken };
  }

  private async trade(
    grant: (configuration: oidc.Configuration) => Promise<oidc.TokenEndpointResponse>,
  ) {
    const tokens = await grant(await this.configuration()).catch(asRefusal);
    const {
      id_token: idToken = '',
      access_token: accessToken,
      refresh_token: refreshToken,
    } = tokens;
    const session = await this.sessions.open(idToken, accessToken);
    if (!session) {
      const { subjectClaim } = this.sessions.issuer.settings;
      throw unauthenticated(
        `The OIDC issuer gave no valid ID token with the claim "${subjectClaim}".`,
      );
    }
    return { token: session.token, refreshToken, expiresAt: timestampOf(session.expiresAt) };
  }

  private configuration(): Promise<oidc.Configuration> {
    const { url, clientId, clientSecret } = this.sessions.issuer.settings;
    const execute = url.startsWith('http:') ? [oidc.allowInsecureRequests] : [];
    // Given the document's own URL, the library leaves it to `verify` to compare the issuer's name.
    const document = new URL(discoveryUrlOf(this.sessions.issuer.settings));
    this.discovered ??= oidc
      .discovery(document, clientId, clientSecret, undefined, { execute, timeout: TIMEOUT_SECONDS })
      .catch((error: unknown) => {
        this.discovered = undefined;
        throw unavailable('The OIDC issuer did not answer.', error);
      });
    return this.discovered;
  }
}

function asRefusal(error: unknown): never {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) {
    const cause = error.error_description ?? error.error;
    throw unauthenticated(`The OIDC issuer refused the sign-in: ${cause}`);
  }
  if (error instanceof oidc.WWWAuthenticateChallengeError) {
    throw unauthenticated("The OIDC issuer refused Penstock's client id or secret.");
  }
  const isInvalid = error instanceof oidc.ClientError && /INVALID|JWT/.test(error.code ?? '');
  if (!isInvalid) throw unavailable('The OIDC issuer did not answer.', error);
  const cause = error.cause instanceof Error ? error.cause.message : error.message;
  throw unauthenticated(`The OIDC issuer's answer is not valid: ${cause}. Sign in again.`);
}
