import { sealedColumns as notifierColumns } from '@penstock/notifier';
import { sealedColumns as registryColumns } from '@penstock/pipeline-registry';
import {
  Cipher,
  countByKey,
  databaseSettings,
  readConfig,
  readKeys,
  resealColumn,
} from '@penstock/service-kit';
import pg from 'pg';
import { DataSource, type EntityManager } from 'typeorm';
import { CliError, EXIT_FAILED } from '../failures';
import { table, type Output } from '../output/output';
import { explained } from './explained';

const COLUMNS = [...registryColumns, ...notifierColumns];

export const reseal = explained(async ({ check }: { check?: boolean }, output: Output) => {
  const { key, otherKeys } = readKeys(process.env);
  const url = readConfig(process.env, databaseSettings).PENSTOCK_DATABASE_URL;
  const cipher = new Cipher(key, otherKeys);
  const counts = await inDatabase(url, async (sql) => {
    if (!check) await resealAll(sql, cipher);
    return countByKey(sql, COLUMNS);
  }).catch((error: Error) => {
    throw new CliError(`Could not read the stored secrets: ${error.message}`, EXIT_FAILED);
  });

  const keys = counts.map(({ keyId, count }) => ({
    id: keyId,
    role: keyId === cipher.keyId ? 'seals' : cipher.hasKey(keyId) ? 'opens' : 'missing',
    secrets: count,
  }));
  const left = keys.reduce((sum, { role, secrets }) => sum + (role === 'seals' ? 0 : secrets), 0);
  const advice = keys.some(({ role }) => role === 'missing')
    ? 'Add each missing key to PENSTOCK_DECRYPTION_KEYS.'
    : 'Keep those keys, and run: penstock reseal';
  output.result({ sealingKey: cipher.keyId, keys, left }, () => [
    ...table(keys, { key: ({ id }) => id, role: ({ role }) => role, secrets: (it) => it.secrets }),
    left === 0
      ? `Nothing is left under any key but ${cipher.keyId}.`
      : `Secrets under other keys than ${cipher.keyId}: ${left}. ${advice}`,
  ]);
  if (left > 0) process.exitCode = EXIT_FAILED;
});

async function resealAll(sql: EntityManager, cipher: Cipher): Promise<void> {
  for (const { keyId } of await countByKey(sql, COLUMNS)) {
    if (keyId === cipher.keyId || !cipher.hasKey(keyId)) continue;
    for (const column of COLUMNS) await resealColumn(sql, cipher, column, keyId);
  }
}

async function inDatabase<T>(url: string, work: (sql: EntityManager) => Promise<T>): Promise<T> {
  const source = new DataSource({ type: 'postgres', driver: pg, url, connectTimeoutMS: 5000 });
  await source.initialize();
  try {
    return await work(source.manager);
  } finally {
    await source.destroy();
  }
}
