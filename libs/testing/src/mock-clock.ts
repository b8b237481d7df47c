import { millisecondsOf } from '@penstock/restate';
import { RestatePromise, TimeoutError, type Duration } from '@restatedev/restate-sdk';

/** Time that passes only when a handler has nothing else to do, and then takes none. */
export class MockClock {
  private timers: { at: number; wake: () => void }[] = [];
  private working = 0;

  constructor(public now: number) {}

  sleep(duration: Duration | number): Promise<void> {
    return new Promise((wake) => {
      this.timers.push({ at: this.now + millisecondsOf(duration), wake });
      this.advanceWhenIdle();
    });
  }

  /** No time passes while this is under way. */
  async work<T>(body: () => T | Promise<T>): Promise<T> {
    this.working++;
    try {
      return await body();
    } finally {
      this.working--;
      this.advanceWhenIdle();
    }
  }

  /** A promise that Restate's combinators take. */
  durable<T>(promise: Promise<T>): RestatePromise<T> {
    // One that loses a race is never awaited.
    promise.catch(() => {});
    const timeout = (duration: Duration | number) =>
      this.sleep(duration).then(() => Promise.reject(new TimeoutError()));
    const changes: Pick<RestatePromise<T>, 'orTimeout' | 'map'> = {
      orTimeout: (duration) => this.durable(Promise.race([promise, timeout(duration)])),
      map: (mapper) =>
        this.durable(
          promise.then(
            (value) => mapper(value, undefined),
            (failure) => mapper(undefined, failure),
          ),
        ),
    };
    return Object.assign(RestatePromise.resolve(promise), changes);
  }

  private advanceWhenIdle(): void {
    setImmediate(() => {
      if (this.working > 0) return;
      const [next, ...later] = this.timers.toSorted((left, right) => left.at - right.at);
      if (!next) return;
      this.timers = later;
      this.now = Math.max(this.now, next.at);
      next.wake();
      this.advanceWhenIdle();
    });
  }
}
