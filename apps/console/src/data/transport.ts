import { Code, ConnectError, createClient, type Interceptor } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-web';
import { CLIENT_HEADER, MemberService, SessionService } from '@penstock/api';
import { QueryClient } from '@tanstack/react-query';
import {
  chosenOrganization,
  keepCredentials,
  keepSignIn,
  readCredentials,
} from '../session/credentials';

const RENEW_AHEAD_MS = 30_000;

const options = { baseUrl: '/', useBinaryFormat: true };

/** For signing in and for links, which take no credentials. */
export const anonymous = createConnectTransport(options);

export const sessions = createClient(SessionService, anonymous);

let lastRenewal = Promise.resolve();

/** A page on plain HTTP has no Web Locks, so there the lock covers only its own tab. */
function withRenewalLock(work: () => Promise<void>): Promise<void> {
  if (isSecureContext) return navigator.locks.request('penstock.renewal', work);
  return (lastRenewal = lastRenewal.then(work));
}

/** Renews the token if it is due. One tab renews at a time, since an issuer may accept a refresh token only once. */
async function currentToken(): Promise<string | undefined> {
  const dueRefreshToken = () => {
    const { expiresAt = Infinity, refreshToken } = readCredentials() ?? {};
    return expiresAt - Date.now() < RENEW_AHEAD_MS ? refreshToken : undefined;
  };
  const renew = async () => {
    const refreshToken = dueRefreshToken();
    if (!refreshToken) return;
    try {
      keepSignIn((await sessions.renewSignIn({ refreshToken })).signIn);
    } catch (error) {
      // The token serves until it expires, and then the person is asked to sign in.
      if (hasCode(error, Code.Unauthenticated)) {
        keepCredentials({ token: readCredentials()?.token ?? '' });
      }
    }
  };
  if (dueRefreshToken()) await withRenewalLock(renew);
  return readCredentials()?.token;
}

const withCredentials: Interceptor = (next) => async (request) => {
  const token = await currentToken();
  if (token) request.header.set('authorization', `Bearer ${token}`);
  request.header.set(CLIENT_HEADER, 'console');
  const isAboutSession = request.service === SessionService;
  if (!isAboutSession) request.header.set('penstock-organization', chosenOrganization() ?? '');
  try {
    return await next(request);
  } catch (error) {
    // A key can be revoked, a role changed or a member removed while the page is open.
    if (
      !isAboutSession &&
      request.method !== MemberService.method.listNames &&
      hasCode(error, Code.Unauthenticated, Code.PermissionDenied, Code.NotFound)
    ) {
      void queryClient.invalidateQueries({ queryKey: SESSION_QUERY });
    }
    throw error;
  }
};

export const transport = createConnectTransport({ ...options, interceptors: [withCredentials] });

export const SESSION_QUERY = ['session'];

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server may be on this very computer, with no internet.
    mutations: { networkMode: 'always' },
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasCode(error, Code.Unavailable, Code.Unknown),
    },
  },
});

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof ConnectError && codes.includes(error.code);
}
