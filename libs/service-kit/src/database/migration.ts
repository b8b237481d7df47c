import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A migration in plain SQL. Its name must end in the time it was written, in milliseconds. */
export abstract class ForwardMigration implements MigrationInterface {
  abstract readonly name: string;
  abstract readonly sql: string;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(this.sql);
  }

  down(): Promise<never> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup to go back.'));
  }
}
