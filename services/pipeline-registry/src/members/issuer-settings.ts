import { ConfigError, readConfig, setting, type ServiceContext } from '@penstock/service-kit';
import { z } from 'zod';

export interface IssuerSettings {
  url: string;
  audience: string;
  /** The claim whose value a member's subject is. */
  subjectClaim: string;
  /** The console, as the issuer knows it. */
  clientId: string;
  clientSecret: string | undefined;
  scopes: string;
  /** Added to the address that a browser is sent to. */
  extraParameters: Record<string, string>;
}

export function issuerSettings({ env }: ServiceContext): IssuerSettings | undefined {
  const config = readConfig(env, {
    PENSTOCK_OIDC_ISSUER: setting.url('http', 'https').optional(),
    PENSTOCK_OIDC_AUDIENCE: z.string().optional(),
    PENSTOCK_OIDC_SUBJECT_CLAIM: z.string(),
    PENSTOCK_OIDC_CLIENT_ID: z.string().optional(),
    PENSTOCK_OIDC_CLIENT_SECRET: z.string().optional(),
    PENSTOCK_OIDC_SCOPES: z.string().regex(/\bopenid\b/, 'must hold openid'),
    PENSTOCK_OIDC_EXTRA_PARAMS: z
      .string()
      .regex(
        /^[^=&]+=[^=&]*(?:&[^=&]+=[^=&]*)*$/,
        'must be like access_type=offline&prompt=consent',
      )
      .optional(),
  });
  const { PENSTOCK_OIDC_ISSUER: url, PENSTOCK_OIDC_AUDIENCE: audience } = config;
  if (!url && !audience) return undefined;
  if (!url || !audience) {
    throw new ConfigError('Set both PENSTOCK_OIDC_ISSUER and PENSTOCK_OIDC_AUDIENCE, or neither.');
  }
  return {
    url,
    audience,
    subjectClaim: config.PENSTOCK_OIDC_SUBJECT_CLAIM,
    clientId: config.PENSTOCK_OIDC_CLIENT_ID ?? audience,
    clientSecret: config.PENSTOCK_OIDC_CLIENT_SECRET,
    scopes: config.PENSTOCK_OIDC_SCOPES,
    extraParameters: Object.fromEntries(new URLSearchParams(config.PENSTOCK_OIDC_EXTRA_PARAMS)),
  };
}

/** Where an issuer publishes its endpoints. */
export function discoveryUrlOf({ url }: IssuerSettings): string {
  return `${url.replace(/\/$/, '')}/.well-known/openid-configuration`;
}
