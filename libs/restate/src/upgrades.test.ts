// Penstock relies on parts of Restate that are not public, and all of them are in this library. The
// tests here and in server-contract.integration.test.ts each name one, so an upgrade shows what has moved.
import { readFileSync } from 'node:fs';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import * as restate from '@restatedev/restate-sdk';
import { createEndpointHandler } from '@restatedev/restate-sdk/fetch';
import { z } from 'zod';
import { differenceIn, JOURNAL_MISMATCH, providePromiseWithResolvers } from '.';
import {
  flatMap,
  isProcessing,
  isSchemaSerde,
  onFailure,
  pipelineIn,
  reseed,
  setDefaultSerde,
} from './sdk-internals';
import { commandAt, endingOf, replayRequest } from './service-protocol';

/** Change these only once every test of this library, the replay suite and the upgrade test pass. */
const CHECKED = { sdk: '1.17.2', server: '1.8.1' };

providePromiseWithResolvers();

test('Restate is the version whose private interfaces have been checked', () => {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const images = ['k8s/base/restate.yaml', 'infra/compose.yaml'].map(
    (file) => /restatedev\/restate:(\S+)/.exec(readFileSync(file, 'utf8'))[1],
  );
  const servers = new Set([...Object.values(optionalDependencies), ...images]);
  expect({ sdk: dependencies['@restatedev/restate-sdk'], server: [...servers].join() }).toEqual(
    CHECKED,
  );
});

const message = (...fields) =>
  fields
    .reduce(
      (writer, [number, value]) =>
        typeof value === 'number'
          ? writer.tag(number, WireType.Varint).uint32(value)
          : writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value)),
      new BinaryWriter(),
    )
    .finish();

const INPUT = { type: 'Command: Input', raw: message([14, message([1, '{}'])]) };
const STEP = { type: 'Command: Run', name: 'pay', raw: message([11, 1], [12, 'pay']) };
const succeeded = (text) => ({
  type: 'Notification: Run',
  raw: message([1, 1], [5, message([1, text])]),
});
const FAILED = {
  type: 'Notification: Run',
  raw: message([1, 1], [6, message([1, 500], [2, 'Declined'])]),
};

const journalOf = (entries) => ({
  invocationId: `inv_1${'0'.repeat(33)}`,
  handler: 'run',
  key: '',
  entries,
});

async function play(entries, run) {
  const services = [restate.service({ name: 'sample', handlers: { run } })];
  const handler = createEndpointHandler({ services, logger: () => {} });
  const response = await handler(replayRequest('sample', journalOf(entries)));
  return endingOf(Buffer.from(await response.arrayBuffer()));
}

describe("the SDK's", () => {
  test("definitions keep each handler's kind and options behind Symbol(Handler)", async () => {
    const handlers = {
      write: async (_, input) => input,
      read: restate.handlers.object.shared({ ingressPrivate: true }, async () => {}),
    };
    const found = pipelineIn(restate.object({ name: 'cart', handlers }));
    expect(found).toMatchObject({
      kind: 'object',
      handlers: [
        { name: 'write', shared: false },
        { name: 'read', shared: true, options: { ingressPrivate: true } },
      ],
    });
    expect(await found.handlers[0].call({}, 7)).toBe(7);
  });

  test('serde.schema has a class of its own', () => {
    expect([restate.serde.schema(z.string()), restate.serde.json].map(isSchemaSerde)).toEqual([
      true,
      false,
    ]);
  });

  test('context has isProcessing, which turns true where the journal ends', async () => {
    const seen = [];
    await play([INPUT, STEP, succeeded('1')], async (context) => {
      seen.push(isProcessing(context));
      await context.run('pay', () => 0);
      seen.push(isProcessing(context));
    });
    expect(seen).toEqual([false, true]);
  });

  test('context reads steps with its defaultSerde', async () => {
    let read;
    await play([INPUT, STEP, succeeded('1')], async (context) => {
      setDefaultSerde(context, restate.serde.binary);
      read = await context.run('pay', () => new Uint8Array());
    });
    expect(Buffer.from(read).toString()).toBe('1');
  });

  test('generator takes a seed, and gives the numbers that waiting runs have had', async () => {
    const drawn = [];
    await play([INPUT], async (context) => {
      reseed(context, 7n);
      drawn.push(context.rand.random());
    });
    expect(drawn).toEqual([0.378_173_907_626_240_8]);
  });

  test('promises have a publicPromise, which hears of a failure', async () => {
    let heard;
    await play([INPUT, STEP, FAILED], async (context) => {
      const step = context.run('pay', () => 0);
      onFailure(step, (error) => (heard = error.message));
      await step.catch(() => {});
    });
    expect(heard).toBe('Declined');
  });

  test.each(['all', 'allSettled'])(
    'mapped promises wait for their inner one, and %s hears of results in the order of the journal',
    async (combinator) => {
      const step = (id, name) => ({ type: 'Command: Run', raw: message([11, id], [12, name]) });
      const done = (id) => ({
        type: 'Notification: Run',
        raw: message([1, id], [5, message([1, String(id)])]),
      });
      const firsts = [step(1, 'slow'), step(2, 'quick'), done(2)];
      const seconds = [step(3, 'after quick'), done(1), step(4, 'after slow'), done(4), done(3)];
      let results;
      await play([INPUT, ...firsts, ...seconds], async (context) => {
        const run = (name) => context.run(name, () => 0);
        results = await restate.RestatePromise[combinator](
          ['slow', 'quick'].map((name) => flatMap(run(name), () => run(`after ${name}`))),
        );
      });
      expect(results.map((each) => each.value ?? each)).toEqual([4, 3]);
    },
  );

  test('mismatch has its code, the index of its command, and the words that differenceIn reads', async () => {
    const entries = [INPUT, STEP, succeeded('1')];
    const renamed = await play(entries, async (context) => context.run('refund', () => 0));
    expect([
      renamed.code,
      commandAt(journalOf(entries), renamed.commandIndex),
      differenceIn(renamed.message),
    ]).toEqual([
      JOURNAL_MISMATCH,
      { type: 'Run', name: 'pay' },
      'its name was "pay" and is now "refund"',
    ]);
    const replaced = await play(entries, async (context) => context.sleep(1));
    expect(differenceIn(replaced.message)).toBe('the code now comes to "sleep" there');
  });

  test('suspension names what it waits for, and it suspends once its input ends', async () => {
    expect(await play([INPUT], async (context) => context.signal('paid'))).toEqual({
      kind: 'suspension',
      awaiting: expect.arrayContaining(['SignalName paid']),
    });
  });
});
