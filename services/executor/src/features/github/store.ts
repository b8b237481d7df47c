import { lockNames } from '../../runs/store/locks';
import type { RunTransaction } from '../../runs/store/transaction';
import type { Check } from '../../triggers/webhooks/github/shapes';
import type { PullRequest } from './heads';

const ITS = 'organization_id = $1 and repository = $2';

/** The pull requests and checks of one repository, within one transaction. */
export class RepositoryStore {
  private readonly name: string[];

  private constructor(
    private readonly transaction: RunTransaction,
    organizationId: string,
    repository: string,
  ) {
    this.name = [organizationId, repository.toLowerCase()];
  }

  /** Until the transaction ends, nothing else is learnt of it. */
  static async lock(transaction: RunTransaction, organizationId: string, repository: string) {
    const store = new RepositoryStore(transaction, organizationId, repository);
    await lockNames(transaction.sql, [`github/${store.name.join('/')}`]);
    return store;
  }

  async pull(number: number): Promise<PullRequest> {
    const [known] = await this.pulls('number = $3', number);
    return known ?? { number, head: '', facts: {} };
  }

  pullsAt(head: string): Promise<PullRequest[]> {
    return this.pulls('head = $3', head);
  }

  async save({ number, head, facts }: PullRequest): Promise<void> {
    await this.transaction.sql.query(
      `insert into pull_requests (organization_id, repository, number, head, facts, seen_at)
       values ($1, $2, $3, $4, $5, $6)
       on conflict (organization_id, repository, number) do update set head = $4, facts = $5, seen_at = $6`,
      [...this.name, number, head, JSON.stringify(facts), this.transaction.now],
    );
  }

  checksOf(sha: string): Promise<Check[]> {
    return this.transaction.sql.query(
      `select key, attempt::float8, conclusion, facts from commit_checks where ${ITS} and sha = $3 order by key`,
      [...this.name, sha],
    );
  }

  /**
   * Stores a check. A report of an earlier attempt, or of the start of one that has ended, changes
   * nothing.
   */
  async note(sha: string, { key, attempt, conclusion, facts }: Check): Promise<void> {
    await this.transaction.sql.query(
      `insert into commit_checks as known values ($1, $2, $3, $4, $5, $6, $7, $8)
       on conflict (organization_id, repository, sha, key)
       do update set attempt = $5, conclusion = $6, facts = $7, seen_at = $8
       where $5 > known.attempt or ($5 = known.attempt and $6 is not null)`,
      [...this.name, sha, key, attempt, conclusion, JSON.stringify(facts), this.transaction.now],
    );
  }

  /** A suite keeps its id when it is run again. */
  async reopen(sha: string, suite: string): Promise<void> {
    await this.transaction.sql.query(
      `update commit_checks set conclusion = null where ${ITS} and sha = $3 and key = $4`,
      [...this.name, sha, suite],
    );
  }

  /** Whether the end of any of its suites has been delivered, and so the next can be waited for. */
  async receivesSuiteEvents(): Promise<boolean> {
    const found: unknown[] = await this.transaction.sql.query(
      `select from commit_checks where ${ITS} and sha = '' and key = 'suites'`,
      this.name,
    );
    return found.length > 0;
  }

  /** The mark lies under no commit, and goes with retention once suites cease to come. */
  noteSuites(): Promise<void> {
    return this.note('', {
      key: 'suites',
      attempt: 0,
      conclusion: '',
      facts: { name: '', url: null },
    });
  }

  private pulls(condition: string, value: string | number): Promise<PullRequest[]> {
    return this.transaction.sql.query(
      `select number, head, facts from pull_requests where ${ITS} and ${condition} order by number limit 30`,
      [...this.name, value],
    );
  }
}
