import { Code } from '@connectrpc/connect';
import { ApiError, inFile, invalid, type FieldViolation } from '@penstock/api';

const MOST_LISTED = 1000;

/** The refusals that editing a file can fix. */
const OF_A_FILE = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.AlreadyExists,
  Code.FailedPrecondition,
  Code.ResourceExhausted,
]);

/** Gathers what is wrong in many files, so that one answer can name it all. */
export class Faults {
  private readonly violations: FieldViolation[] = [];

  /** Notes a refusal of some work against its file, and then gives `undefined`. */
  async of<T>(file: string, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ApiError && OF_A_FILE.has(error.code))) throw error;
      const { violations, message } = error;
      for (const violation of violations.length > 0 ? violations : [{ path: '', message }]) {
        this.violations.push(inFile(file, violation));
      }
      return undefined;
    }
  }

  refuseIfAny(): void {
    if (this.violations.length > 0) throw invalid(this.violations.slice(0, MOST_LISTED));
  }
}
