import { timestampMs } from '@bufbuild/protobuf/wkt';
import type { SignIn } from '@penstock/api';

const CREDENTIALS = 'penstock.credentials';
const ORGANIZATION = 'penstock.organization';

/** An API key, or a person's token. Every tab of the browser shares it. */
export interface Credentials {
  token: string;
  expiresAt?: number;
  refreshToken?: string;
}

export function readCredentials(): Credentials | undefined {
  return JSON.parse(localStorage.getItem(CREDENTIALS) ?? 'null') ?? undefined;
}

export function keepCredentials(credentials: Credentials): void {
  localStorage.setItem(CREDENTIALS, JSON.stringify(credentials));
}

export function keepSignIn(signIn: SignIn | undefined): void {
  if (!signIn?.expiresAt) throw new Error('The server answered without a token.');
  const { token, refreshToken, expiresAt } = signIn;
  keepCredentials({ token, refreshToken, expiresAt: timestampMs(expiresAt) });
}

export function forgetCredentials(): void {
  localStorage.removeItem(CREDENTIALS);
}

/** Loading the page anew leaves nothing of the last person's in memory. */
export function signOut(): void {
  forgetCredentials();
  location.assign('/console/');
}

/** The organization of this tab, by its id or name. A new tab starts in the one chosen last. */
export function chosenOrganization(): string | null {
  return sessionStorage.getItem(ORGANIZATION) ?? localStorage.getItem(ORGANIZATION);
}

export function chooseOrganization(organization: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(ORGANIZATION, organization);
}

const keyInLink = () => new URLSearchParams(location.hash.slice(1)).get('key');

/** Takes a key from `#key=`, which no server is sent, and an organization from `?organization=`. */
export function takeLink(): void {
  const url = new URL(location.href);
  const token = keyInLink();
  const organization = url.searchParams.get('organization');
  if (token) keepCredentials({ token });
  if (organization) chooseOrganization(organization);
  url.hash = '';
  url.searchParams.delete('organization');
  if (token || organization) history.replaceState(null, '', url);
  // A link that differs from the page's address only after its "#" does not load the page.
  addEventListener('hashchange', () => keyInLink() && location.reload());
}
