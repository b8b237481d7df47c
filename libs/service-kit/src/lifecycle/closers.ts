/** What has been started, to be closed in reverse order. */
export class Closers {
  private readonly closers: (() => unknown)[] = [];

  add<Part extends { close(): unknown }>(part: Part): Part {
    this.closers.push(() => part.close());
    return part;
  }

  /** One part that fails to close does not keep the others open. */
  async close(): Promise<void> {
    const errors: unknown[] = [];
    for (const close of this.closers.splice(0).toReversed()) {
      try {
        await close();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, 'Not everything closed cleanly');
  }
}
