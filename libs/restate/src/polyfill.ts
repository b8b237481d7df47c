/** The SDK needs this, which Node has from version 22. Without it, every invocation hangs. */
export function providePromiseWithResolvers(): void {
  if (Object.hasOwn(Promise, 'withResolvers')) return;
  Promise.withResolvers = <T>() => {
    let resolve: (value: T | PromiseLike<T>) => void = () => {};
    let reject: (reason?: unknown) => void = () => {};
    const promise = new Promise<T>((...settlers) => ([resolve, reject] = settlers));
    return { promise, resolve, reject };
  };
}
