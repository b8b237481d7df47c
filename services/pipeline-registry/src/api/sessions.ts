import { failedPrecondition, invalidField, memberActor, SessionService } from '@penstock/api';
import {
  rpcService,
  tokenIn,
  validHolder,
  type Call,
  type ResolveToken,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Issuer } from '../members/issuer';
import { SignInFlow } from '../sessions/sign-in';

/** Its callers are unknown, and a token is a few kilobytes. */
const LARGEST_REQUEST_BYTES = 64 * 1024;

interface SessionsApiDependencies {
  issuer: Issuer | undefined;
  resolveToken: ResolveToken;
  publicUrl: string;
}

export function sessionHandlers({ clock }: ServiceContext, parts: SessionsApiDependencies) {
  const { issuer, resolveToken, publicUrl } = parts;
  const configured = issuer && new SignInFlow(issuer, publicUrl);

  function flow(): SignInFlow {
    if (configured) return configured;
    throw failedPrecondition('This installation has no OIDC issuer. Sign in with a key.');
  }

  async function standingsOf({ header, trace }: Call) {
    const token = tokenIn(header);
    const holder = token && validHolder(token, await resolveToken(token, trace), clock());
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
    getSession: async (_, call) => ({
      standings: await standingsOf(call),
      hasIssuer: issuer !== undefined,
    }),

    beginSignIn: () => flow().begin(),

    completeSignIn: async ({ query, proof }) => ({ signIn: await flow().complete(query, proof) }),

    async renewSignIn({ refreshToken }) {
      if (!refreshToken) throw invalidField('refreshToken', 'This is required.');
      return { signIn: await flow().renew(refreshToken) };
    },
  });
  return { ...service, maxRequestBytes: LARGEST_REQUEST_BYTES };
}
