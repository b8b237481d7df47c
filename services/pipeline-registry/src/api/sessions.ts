import { failedPrecondition, invalidField, memberActor, SessionService } from '@penstock/api';
import {
  rpcService,
  strangerMessage,
  tokenIn,
  validHolder,
  type Call,
  type ResolveToken,
  type ServiceContext,
} from '@penstock/service-kit';
import type { SessionTokens } from '../members/session-tokens';
import { SignInFlow } from '../sessions/sign-in';

/** Anyone may call this service, and a token takes only a few kilobytes. */
const LARGEST_REQUEST_BYTES = 64 * 1024;

interface SessionsApiDependencies {
  sessions: SessionTokens | undefined;
  resolveToken: ResolveToken;
  publicUrl: string;
}

export function sessionHandlers({ clock }: ServiceContext, deps: SessionsApiDependencies) {
  const { sessions, resolveToken, publicUrl } = deps;
  const configured = sessions && new SignInFlow(sessions, publicUrl);

  function flow(): SignInFlow {
    if (configured) return configured;
    throw failedPrecondition('This installation has no OIDC issuer. Sign in with a key.');
  }

  async function holderOf({ header, trace }: Call) {
    const token = tokenIn(header);
    return token && validHolder(token, await resolveToken(token, trace), clock());
  }

  function standingsOf(holder: Awaited<ReturnType<typeof holderOf>>) {
    if (holder?.case === 'key') {
      const { keyId, organizationId, organizationName, permissions } = holder.value;
      return [{ organizationId, organizationName, permissions, actor: `key:${keyId}` }];
    }
    return (holder?.case === 'person' ? holder.value.memberships : [])
      .map(({ email, organizationId, organizationName, permissions }) => ({
        organizationId,
        organizationName,
        permissions,
        actor: memberActor(email),
      }))
      .toSorted((left, right) => left.organizationName.localeCompare(right.organizationName));
  }

  const service = rpcService(SessionService, {
    async getSession(_, call) {
      const holder = await holderOf(call);
      const standings = standingsOf(holder);
      const isStranger = holder?.case === 'person' && standings.length === 0;
      const refusal = isStranger ? strangerMessage(holder.value) : '';
      return { standings, refusal, hasIssuer: sessions !== undefined };
    },

    beginSignIn: () => flow().begin(),

    completeSignIn: async ({ query, proof }) => ({ signIn: await flow().complete(query, proof) }),

    async renewSignIn({ refreshToken }) {
      if (!refreshToken) throw invalidField('refreshToken', 'This is required.');
      return { signIn: await flow().renew(refreshToken) };
    },
  });
  return { ...service, maxRequestBytes: LARGEST_REQUEST_BYTES };
}
