import type { DescMethod } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import { accessOf, MemberService, SessionService, type Standing } from '@penstock/api';
import { useQuery } from '@tanstack/react-query';
import { createContext, use, type ReactNode } from 'react';
import { call } from '../data/calls';
import { hasCode, SESSION_QUERY } from '../data/transport';
import { Loaded } from '../ui/states';
import { learnNames } from '../ui/words';
import {
  chooseOrganization,
  chosenOrganization,
  forgetCredentials,
  readCredentials,
} from './credentials';
import { SignIn } from './sign-in';

interface Session {
  standing: Standing;
  standings: Standing[];
}

const SESSION_CHECK_MS = 30_000;

const SessionContext = createContext<Session | undefined>(undefined);

async function readSession() {
  const { standings, refusal } = await call(SessionService.method.getSession, {});
  const chosen = chosenOrganization();
  const standing =
    standings.find((each) => chosen === each.organizationId || chosen === each.organizationName) ??
    standings[0];
  if (standing) chooseOrganization(standing.organizationId);
  const { listNames } = MemberService.method;
  if (standing?.permissions.includes(accessOf(listNames).permission)) {
    // Without the names, people are shown by their addresses.
    await call(listNames, {}).then(
      ({ names }) => learnNames(names),
      () => {},
    );
  }
  if (refusal) forgetCredentials();
  return standing ? { standing, standings } : refusal;
}

/** Shows its children only to someone who is signed in. */
export function SignedIn({ children }: { children: ReactNode }) {
  const session = useQuery({
    queryKey: SESSION_QUERY,
    queryFn: readSession,
    refetchInterval: ({ state }) => typeof state.data === 'object' && SESSION_CHECK_MS,
  });
  if (hasCode(session.error, Code.Unauthenticated)) {
    return <SignIn trouble="Your key or sign-in is not valid, or is no longer. Sign in again." />;
  }
  const noPlace = readCredentials() && 'That key belongs to no organization.';
  return (
    <Loaded query={session}>
      {(value) =>
        typeof value === 'object' ? (
          <SessionContext value={value}>{children}</SessionContext>
        ) : (
          <SignIn trouble={value || noPlace} />
        )
      }
    </Loaded>
  );
}

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('Nobody is signed in');
  return session;
}

/** Whether the caller holds the permission that an RPC's proto declares. */
export function useCan(): (method: DescMethod) => boolean {
  const { permissions } = useSession().standing;
  return (method) => permissions.includes(accessOf(method).permission);
}
