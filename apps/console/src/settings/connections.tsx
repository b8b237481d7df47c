import { toJson } from '@bufbuild/protobuf';
import { ConnectionSchema, ConnectionService, type Connection } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import { Plug } from 'lucide-react';
import { useAll } from '../data/calls';
import { FormAction } from '../forms/form-action';
import { objectOf, textOf, type Schema } from '../forms/schema';
import { Action, IN_A_ROW } from '../ui/action';
import { Muted, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { useSecrets } from './values';

const { listConnections, createConnection, updateConnection, deleteConnection } =
  ConnectionService.method;

const TEXT: Schema = { type: 'string' };
const SCHEMES: Record<string, Record<string, Schema>> = {
  bearer: {},
  basic: { username: TEXT },
  header: { name: { ...TEXT, title: 'Name of the header', examples: ['X-Api-Key'] } },
  oauth2: {
    tokenUrl: TEXT,
    clientId: TEXT,
    scopes: { type: 'array', items: TEXT },
    audience: TEXT,
    credentialsInBody: { type: 'boolean' },
  },
  githubApp: { appId: TEXT, installationId: TEXT },
};

// The form has one object with a `scheme`, where the message has one member for each scheme.
function connectionOf({ auth, ...rest }: JsonObject) {
  const { scheme, secret, ...settings } = objectOf(auth);
  return auth ? { ...rest, auth: { secret, [textOf(scheme)]: settings } } : rest;
}

function formOf(connection: Connection) {
  const { baseUrl, auth, rate, maxConcurrent } = connection;
  const scheme = auth?.scheme.case ?? '';
  const settings = objectOf(objectOf(objectOf(toJson(ConnectionSchema, connection)).auth)[scheme]);
  return {
    baseUrl,
    ...(rate && { rate }),
    ...(maxConcurrent > 0 && { maxConcurrent }),
    ...(auth && { auth: { scheme, secret: auth.secret, ...settings } }),
  };
}

export function Connections() {
  const connections = useAll({
    method: listConnections,
    input: {},
    itemsOf: (page) => page.connections,
  });
  const secret = { enum: useSecrets().data?.map(({ name }) => name) ?? [] };
  const oneOf = Object.entries(SCHEMES).map(([scheme, more]) => ({
    type: 'object',
    required: ['scheme', 'secret'],
    properties: { scheme: { const: scheme }, secret, ...more },
  }));
  const fields = {
    baseUrl: { ...TEXT, examples: ['https://erp.example/api'] },
    auth: { title: 'Authentication', oneOf },
    rate: {
      ...TEXT,
      description: 'The most requests that the partner takes in a time.',
      examples: ['5/s'],
    },
    maxConcurrent: { type: 'integer', title: 'Most requests at once' },
  };
  const required = ['name', 'baseUrl'];
  const create = (
    <FormAction
      method={createConnection}
      title="New connection"
      fields={{ name: TEXT, ...fields }}
      required={required}
      request={(values) => ({ connection: connectionOf(values) })}
    >
      New connection
    </FormAction>
  );
  return (
    <Section
      title="Connections"
      about="A base URL with its authentication, for HTTP request steps."
      actions={create}
    >
      <Listing
        query={connections}
        keyOf={({ name }) => name}
        empty={{
          icon: Plug,
          title: 'No connections',
          children: 'An owner can add one, after the secret that it needs.',
        }}
        columns={{
          Name: ({ name }) => <code>{name}</code>,
          'Base URL': ({ baseUrl }) => baseUrl,
          Authentication: ({ auth }) =>
            auth ? `${auth.scheme.case}, with ${auth.secret}` : <Muted>None</Muted>,
          Changed: ({ updatedAt }) => <Time at={updatedAt} />,
        }}
        actions={(connection) => {
          const { name, etag } = connection;
          return (
            <>
              <FormAction
                look={IN_A_ROW}
                method={updateConnection}
                title={name}
                fields={fields}
                required={required}
                initial={formOf(connection)}
                request={(values) => ({
                  connection: { ...connectionOf(values), name, etag },
                  updateMask: Object.keys(fields).join(),
                })}
              >
                Edit
              </FormAction>
              <Action
                {...IN_A_ROW}
                method={deleteConnection}
                input={{ name }}
                warning={`Requests through ${name} will fail.`}
              >
                Delete
              </Action>
            </>
          );
        }}
      />
    </Section>
  );
}
