import { MessageService } from '@penstock/api';
import { eventually, Office, scenario, useModels, usePeople } from '@penstock/test-harness';
import { Client } from 'pg';
import { NormalizeBindings } from '../schema/1798794000000-normalize-bindings';

const models = useModels();
const world = usePeople();

test.concurrent(
  'a chat that is named with its provider is bound, and is unbound by either name',
  async () => {
    const office = await (await Office.create(world)).connect();
    const { tenant } = office;
    const features = world.stack.features({
      'penstock.yaml': JSON.stringify({ models: { fast: models.settings('anthropic') } }),
      'ticket.context.md': 'This is about the ticket {{entity}}.',
      ...scenario('bind-by-label', 'run: (ctx, options) => sdk.bindContext(ctx, options)'),
    });
    await world.stack.addWorker(tenant, features, { MODEL_KEY: models.key }).serving();
    const person = await office.hire('Helper');
    const chatId = `-100${Office.newId()}`;
    const binding = { chat: `tg:chat:${chatId}`, context: 'ticket', entity: 'T-1' };
    const stored = () =>
      world.stack.sql('select chat from notifier.bindings where organization_id = $1', [
        tenant.organization.id,
      ]);

    await tenant.ended(await tenant.start('bind-by-label', binding));
    expect(await stored()).toEqual([{ chat: chatId }]);
    const { prompt, asked } = models.script('It is lost.');
    await world.telegram.say({ botId: office.botId, chatId }, prompt, person.telegramUserId);
    await eventually(() => expect(asked[0].system).toContain('about the ticket T-1'));

    const messages = tenant.client(MessageService);
    await messages.setBinding({
      binding: { ...binding, chat: `telegram:${chatId}` },
      remove: true,
    });
    expect(await stored()).toEqual([]);
    await expect(
      messages.setBinding({ binding: { ...binding, chat: 'slack:#ops' } }),
    ).rejects.toThrow('is not the id of a chat');
  },
);

test.concurrent(
  'stored bindings move to the bare ids, and the latest for a place holds',
  async () => {
    // The migration runs on a table of this connection's own.
    const client = new Client(world.stack.dev.databaseUrl);
    await client.connect();
    const results = await client
      .query(
        `
    create temporary table bindings (like notifier.bindings including all);
    insert into bindings
    select '00000000-0000-0000-0000-000000000000', chat, thread, '', 'ticket', entity, to_timestamp(at)
    from (values
      ('-1', '', 'older', 1), ('tg:chat:-1', '', 'newest', 3), ('tg:-1', '', 'newer', 2),
      ('-2', '', 'kept', 2), ('tg:chat:-2', '', 'stale', 1),
      ('telegram:bot/-3:topic:7', '', 'topic', 1), ('slack:C1', '1700000000.0001', 'thread', 1)
    ) as given (chat, thread, entity, at);
    ${new NormalizeBindings().sql};
    select chat, thread, bot, entity from bindings order by chat`,
      )
      .finally(() => client.end());
    expect(results.at(-1).rows.map(Object.values)).toEqual([
      ['-1', '', '', 'newest'],
      ['-2', '', '', 'kept'],
      ['-3', '7', 'bot', 'topic'],
      ['C1', '1700000000.000100', '', 'thread'],
    ]);
  },
);
