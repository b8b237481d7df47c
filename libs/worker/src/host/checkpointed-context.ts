import type { Kind } from '@penstock/restate';
import { onFailure, onSuccess } from '@penstock/restate/sdk-internals';
import * as restate from '@restatedev/restate-sdk';
import type { Action, Checkpoint } from './checkpoint';

type Serde = restate.Serde<unknown>;

interface Settings {
  /** For a value whose author has named none. */
  serde: Serde;
  kind: Kind;
}

const { binary } = restate.serde;

/** Passes on what it reads. */
function tapped<T>(
  serde: restate.Serde<T>,
  listener: (bytes: Uint8Array) => void,
): restate.Serde<T> {
  return {
    serialize: (value) => serde.serialize(value),
    deserialize(bytes) {
      listener(bytes);
      return serde.deserialize(bytes);
    },
  };
}

export function watch<P extends restate.RestatePromise<unknown>>(action: Action, promise: P): P {
  onFailure(promise, () => action.fail());
  return promise;
}

/**
 * Has what Restate's own methods do count in a run's checkpoint. In a replay, they reuse what had
 * finished.
 */
export function useCheckpoint(
  context: restate.Context,
  checkpoint: Checkpoint,
  { serde, kind }: Settings,
): void {
  const sleep = context.sleep.bind(context);
  const awakeable = context.awakeable.bind(context);
  const signal = context.signal.bind(context);
  const run = context.run.bind(context);

  function remembered<T>(name: string, read: () => T) {
    const action = checkpoint.begin('timer', name);
    const { earlier } = action;
    const promise = run((): T => (earlier ? JSON.parse(Buffer.from(earlier).toString()) : read()));
    onSuccess(promise, (value) => action.finish(Buffer.from(JSON.stringify(value))));
    return promise;
  }

  Object.assign(
    context,
    callsOf(context, checkpoint),
    stateOf(context, checkpoint, { serde, kind }),
    {
      date: {
        now: () => remembered('now', () => Date.now()),
        toJSON: () => remembered('date', () => new Date().toJSON()),
      },
      sleep(duration: restate.Duration | number, name?: string) {
        const action = checkpoint.begin('timer', `sleep ${name ?? ''}`);
        const promise = sleep(action.earlier ? 0 : duration, name);
        onSuccess(promise, () => action.finish());
        return watch(action, promise);
      },
      awakeable(given = serde) {
        const action = checkpoint.begin('awakeable', 'an awakeable');
        const made = awakeable(tapped(given, (bytes) => action.finish(bytes)));
        if (action.earlier) context.resolveAwakeable(made.id, action.earlier, binary);
        return { id: made.id, promise: watch(action, made.promise) };
      },
      signal(name: string, given?: Serde) {
        if (!name.startsWith('penstock-')) {
          checkpoint.noteObstacle(
            `It waited for the signal "${name}", which a replay would not get.`,
          );
        }
        return signal(name, given);
      },
    },
  );
}

function callsOf(context: restate.Context, checkpoint: Checkpoint) {
  const call = context.genericCall.bind(context);
  const send = context.genericSend.bind(context);
  const nameOf = ({ service, key, method }: restate.GenericSend<unknown>) =>
    [service, key, method].filter((part) => part !== undefined).join('/');
  const idOf = (bytes?: Uint8Array) =>
    bytes?.length
      ? restate.RestatePromise.resolve(Buffer.from(bytes).toString())
      : restate.RestatePromise.reject(
          new restate.TerminalError('A replay does not have the id of this earlier call'),
        );

  return {
    genericCall(made: restate.GenericCall<unknown, unknown>) {
      const action = checkpoint.begin('call', nameOf(made));
      const outputSerde = tapped(made.outputSerde ?? binary, (bytes) => action.finish(bytes));
      if (!action.earlier) return watch(action, call({ ...made, outputSerde }));
      const result = restate.RestatePromise.resolve(outputSerde.deserialize(action.earlier));
      return Object.assign(result, { invocationId: idOf() });
    },
    genericSend(made: restate.GenericSend<unknown>) {
      const action = checkpoint.begin('step', `send ${nameOf(made)}`);
      action.finish(action.earlier);
      if (action.earlier) return { invocationId: idOf(action.earlier) };
      const sent = send(made);
      onSuccess(sent.invocationId, (id) => action.finish(Buffer.from(id)));
      return sent;
    },
  };
}

/** The replay of a workflow has a new id, and so no state. That of an object finds the state as it was left. */
function stateOf(context: restate.Context, checkpoint: Checkpoint, { serde, kind }: Settings) {
  const original = (name: string) => Reflect.get(context, name).bind(context);
  const promise = original('promise');
  const changing = (name: string) => {
    const change = original(name);
    return (...args: unknown[]) => {
      if (kind === 'object') {
        checkpoint.noteHazard("It changed its object's state, which a replay would change again.");
      }
      return change(...args);
    };
  };
  return {
    set: changing('set'),
    clear: changing('clear'),
    clearAll: changing('clearAll'),
    promise: (name: string, given = serde) =>
      promise(
        name,
        tapped(given, (bytes) => checkpoint.keepPromise(name, bytes)),
      ),
  };
}

/** Gives a workflow's promises the values that the run which it replays had read. */
export async function restorePromises(
  context: restate.Context,
  checkpoint: Checkpoint,
): Promise<void> {
  for (const [name, value] of checkpoint.promises()) {
    await Reflect.get(context, 'promise').call(context, name, binary).resolve(value);
  }
}
