import { ScheduleService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  scenario,
  Tenant,
  usePeople,
} from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { addStep, button, card, confirm, expectText, expectToSee, field } from './gestures';

const world = usePeople({
  features: scenario(
    'sort-parts',
    `run: sdk.withInputSchema.service(
       z.object({
         name: z.string(),
         parts: z.array(z.object({ code: z.string() }).meta({ id: 'part' })).optional(),
       }),
       async (ctx, input) => input)`,
  ),
});
const browser = useBrowser();

const group = (scope, name) => scope.getByRole('group', { name, exact: true });
const choose = (scope, name, label) => field(scope, name).selectOption({ label });

async function addField(scope, name) {
  await button(scope, 'Add field').last().click();
  await field(scope, 'Name').last().fill(name);
}

const LINES = chain({
  id: 'lines',
  type: 'validate',
  config: { conditions: { formula: 'order.lines.all(line, line.quantity > 0)' } },
});

async function startedRun(page, tenant) {
  await button(page, 'Start run').click();
  await page.waitForURL('**/runs/*');
  return tenant.ended(page.url().split('/').at(-1));
}

test("a list in a graph's input has the fields that the graph reads of each element", async () => {
  const tenant = await Tenant.create(world.stack);
  const { key } = await tenant.save(LINES);
  const page = await browser.open(tenant, `/pipelines/${key}/start`);
  for (const [index, quantity] of ['2', '0.10000000000000000001'].entries()) {
    await button(page, 'Add line').click();
    await field(group(page, `line ${index + 1}`), 'quantity').fill(quantity);
  }
  const second = group(page, 'line 2');
  await button(second, 'Other fields').click();
  await addField(second, 'quantity');
  await expectToSee(second, 'Another has this name.');
  await field(second, 'Name').fill('sku');
  await field(second, 'Value of sku').fill('007');
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);

  const { id } = await startedRun(page, tenant);
  expect((await tenant.rest(`GET /api/runs/${id}`)).text).toContain(
    '{"order":{"lines":[{"quantity":2},{"quantity":0.10000000000000000001,"sku":"007"}]}}',
  );
});

test('a graph that reads no paths gets any input from fields, lists and nulls', async () => {
  const tenant = await Tenant.create(world.stack);
  const { key } = await tenant.save(chain(nodes.set('seen', true)));
  const page = await browser.open(tenant, `/pipelines/${key}/start`);
  await addField(page, 'note');
  await choose(page, 'Kind of value of note', 'Null');
  await addField(page, 'parcels');
  await choose(page, 'Kind of value of parcels', 'List');
  await button(page, 'Add item').click();
  await choose(page, 'Kind of item 1', 'Fields');
  await addField(group(page, 'Item 1'), 'kg');
  await field(page, 'Value of kg').fill('1.5');
  await button(page, 'Add item').click();
  await choose(page, 'Kind of item 2', 'Yes/no');
  await button(page, 'Add item').click();
  await choose(page, 'Kind of item 3', 'Null');
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);

  expect((await startedRun(page, tenant)).input).toEqual({
    note: null,
    parcels: [{ kg: 1.5 }, true, null],
  });
});

test('a test starts from a past run of thousands of lines, and keeps those that are not drawn', async () => {
  const tenant = await Tenant.create(world.stack);
  const { key } = await tenant.save(LINES);
  const lines = Array.from({ length: 3000 }, (_, index) => ({ quantity: index + 1, sku: 'A' }));
  await tenant.recorded((await tenant.gate(key, { order: { lines } })).body.id);

  const page = await browser.open(tenant, `/pipelines/${key}?panel=test`);
  await button(page, 'Show more (2,970 left)').click();
  await field(group(page, 'line 60'), 'quantity').fill('0');
  await button(page, 'Add line').click();
  await field(group(page, 'line 3001'), 'quantity').fill('7');
  expect(await field(page, 'quantity').count()).toBe(61);
  const sent = page.waitForRequest(/TestPipeline/);
  await button(page, 'Run test').click();
  await expectText(page.getByRole('region', { name: 'Result' }), /Rejected/);
  const expected = [...lines.with(59, { quantity: 0, sku: 'A' }), { quantity: 7 }];
  expect((await sent).postData()).toContain(JSON.stringify({ order: { lines: expected } }));
});

test('an element far down a list shows its fault, and stays while that is corrected', async () => {
  const tenant = await Tenant.create(world.stack);
  const set = Array.from({ length: 40 }, (_, index) => ({ target: `a${index}`, value: index }));
  const { key } = await tenant.save(chain({ id: 'many', type: 'transform', config: { set } }));
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await page.locator('.toolbar').getByText('JSON').click();
  const text = await field(page, 'Definition').inputValue();
  await field(page, 'Definition').fill(text.replace('"a35"', '""'));
  await page.locator('.toolbar').getByText('Graph').click();
  await card(page, 'many').locator('strong').click();
  await page.getByRole('tabpanel').locator('[aria-invalid="true"]').click();
  await page.keyboard.type('total');
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
  const { definition } = (await tenant.rest(`GET /api/pipelines/${key}`)).body;
  expect(definition.nodes[0].config.set).toEqual(set.with(35, { target: 'total', value: 35 }));
});

test("a request's body and the reply that stands in for it are built from fields", async () => {
  const tenant = await Tenant.create(world.stack);
  const erp = world.partner.route();
  const post = nodes.post(erp.url, { id: '{{id}}' });
  const { key } = await tenant.save(chain({ ...post, config: { ...post.config, saveAs: 'erp' } }));
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await card(page, 'post').click();
  await addField(group(page, 'Body'), 'amount');
  await field(page, 'Value of amount').fill('{{total}}');
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
  await tenant.recorded((await tenant.gate(key, { id: 'A', total: 12.5 })).body.id);
  expect(JSON.parse(erp.received[0].body)).toEqual({ id: 'A', amount: 12.5 });

  await page.goto(`${world.stack.dev.url}/console/pipelines/${key}?panel=test`);
  await eventually(async () => expect(await field(page, 'total').inputValue()).toBe('12.5'));
  await page.getByText('Nothing is sent. Choose the replies').click();
  await addField(group(page, 'Body of the reply'), 'number');
  await field(page, 'Value of number').fill('SO-77');
  await button(page, 'Run test').click();
  await expectText(group(page, 'Output'), /"number": "SO-77"/);
});

test('a schedule draws the form of a handler whose schema has references', async () => {
  const tenant = Tenant.demo(world.stack);
  const page = await browser.open(tenant, '/operations/schedules');
  await button(page, 'New schedule').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel(/^Key/).fill('parts');
  await dialog.getByLabel(/^Pipeline/).selectOption({ label: 'sort-parts' });
  await dialog.getByLabel(/^When/).fill('0 3 29 2 *');
  await dialog.getByRole('textbox', { name: 'Name' }).fill('Bolts');
  await button(dialog, 'Add part').click();
  await dialog.getByRole('textbox', { name: 'Code' }).fill('H-1');
  await confirm(page, 'Save');
  await button(page, 'Edit').waitFor();
  const { schedule } = await tenant.client(ScheduleService).getSchedule({ key: 'parts' });
  expect(JSON.parse(schedule.inputJson)).toEqual({ name: 'Bolts', parts: [{ code: 'H-1' }] });
});

test("an approval's answer gets a list of fields, choices and limits, and the inbox asks for them", async () => {
  const office = await Office.create(world);
  const { tenant } = office;
  const responseSchema = {
    type: 'object',
    properties: { lines: { type: 'string' } },
    additionalProperties: false,
  };
  const { key } = await tenant.save(
    chain({ id: 'ask', type: 'approval', config: { title: 'Which lines?', responseSchema } }),
  );
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await card(page, 'ask').locator('strong').click();
  await choose(page, 'Kind', 'List');
  await choose(page, 'Kind of each item', 'Fields');
  const item = group(page, 'Each item');
  await addField(item, 'reason');
  await choose(item, 'Kind', 'One of some choices');
  await field(item, 'Choice 1').fill('damaged');
  await button(item, 'Add choice').click();
  await field(item, 'Choice 2').fill('late');
  await addField(item, 'count');
  const count = group(item, 'Field 2');
  await choose(count, 'Kind', 'Whole number');
  await button(count, 'Label, help and limits').click();
  await field(count, 'Label').fill('How many');
  await field(count, 'At least').fill('1');
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');

  const { definition } = (await tenant.rest(`GET /api/pipelines/${key}`)).body;
  expect(definition.nodes[0].config.responseSchema).toEqual({
    ...responseSchema,
    properties: {
      lines: {
        type: 'array',
        items: {
          type: 'object',
          properties: {
            reason: { type: 'string', enum: ['damaged', 'late'] },
            count: { type: 'integer', title: 'How many', minimum: 1 },
          },
          required: ['reason', 'count'],
        },
      },
    },
  });

  const runId = await tenant.start(key, {});
  const id = await office.pending(runId);
  await page.goto(`${world.stack.dev.url}/console/inbox/${id}`);
  await button(page, 'Add line').click();
  await page.getByLabel(/^Reason/).selectOption({ label: 'late' });
  await page.getByLabel(/^How many/).fill('2');
  await button(page, 'Approve').click();
  await tenant.ended(runId);
  expect(JSON.parse((await office.read(id)).answer.dataJson)).toEqual({
    lines: [{ reason: 'late', count: 2 }],
  });
});

test('a new step that lacks its value says so in the words of its form', async () => {
  const page = await browser.open(await Tenant.create(world.stack), '/new-pipeline');
  const form = page.getByRole('tabpanel');
  await addStep(page, 'Record measure', 'Paid');
  await expectToSee(form, 'Say which number to record,');

  await addStep(page, 'Transform', 'Mark');
  await field(form, 'Field to set').fill('mark');
  await field(form, 'Value').and(page.locator('[aria-invalid=true]')).waitFor();
  await expectToSee(form, 'This is required.');
  expect(await form.innerText()).not.toContain('exactly one');
});
