import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Study } from '../cases';
import { overRest } from '../targets';
import { Bystander, gateTenant, urlOf } from './bystander';

const [CONNECTIONS, SECONDS] = [200, 12];

/** One organization offers the gate more than it can serve, with no deadline, while another calls it. */
export const overloadStudy: Study = async ({ stack, offer, isWanted }) => {
  const { authorization } = await gateTenant(stack);
  const target = { ...overRest(urlOf(stack, 'gate'), authorization), http2: true };
  const bystander = await Bystander.atGate(stack);
  // The capacity is what those connections get when each waits for its answers.
  const closedLoop = { connections: CONNECTIONS, seconds: 4 };
  await offer(target, closedLoop);
  const capacity = ((await offer(target, closedLoop)).get(200) ?? 0) / closedLoop.seconds;

  const rows = [];
  for (const times of [1.5, 2, 3]) {
    const name = `${times} times the capacity of ${Math.round(capacity)}`;
    if (!isWanted(name)) continue;
    const load = { connections: CONNECTIONS, seconds: SECONDS, perSecond: times * capacity };
    const { result: statuses, figures } = await bystander.during(() => offer(target, load));
    const [served = 0, refused = 0] = [statuses.get(200), statuses.get(429)];
    assert.ok([...statuses.keys()].every((status) => status === 200 || status === 429));
    await sleep(2000);
    const after = await bystander.during(() => sleep(1000));
    rows.push({
      'A offers': name,
      'served a second': Math.round(served / SECONDS),
      'of capacity %': Math.round((100 * served) / SECONDS / capacity),
      'refused a second': Math.round(refused / SECONDS),
      ...figures,
      "B's p50 2 s later": after.figures["B's p50 ms"],
    });
  }
  return rows;
};
