import { once } from 'node:events';
import net from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { useParts } from '@penstock/test-harness';
import { Egress } from './egress';

const keep = useParts();
const egress = keep(new Egress({ PENSTOCK_EGRESS_ALLOW: '127.0.0.1' }));

const CONTINUE = 'HTTP/1.1 100 Continue\r\n\r\n';
const HINTS = 'HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n';
/** Its body looks like an interim response, and must be left alone. */
const CREATED = `HTTP/1.1 201 Created\r\nContent-Length: ${CONTINUE.length}\r\n\r\n${CONTINUE}`;

const CLIENTS = {
  async 'the egress guard'(origin) {
    const reply = await egress.dispatcher.request({ origin, path: '/', method: 'POST', body: 'x' });
    return [reply.statusCode, await reply.body.text()];
  },
  async fetch(origin) {
    const reply = await fetch(origin, { method: 'POST', body: 'x' });
    return [reply.status, await reply.text()];
  },
};

async function writeEach(socket, packets) {
  for (const packet of packets) await nextTurn(socket.write(packet));
}

describe.each(Object.entries(CLIENTS))('%s', (_, post) => {
  test.each([
    ['in one packet', [CONTINUE + CREATED]],
    ['in a row', [HINTS, CONTINUE, CONTINUE, CREATED]],
    ['byte by byte', (CONTINUE + CREATED).split('')],
  ])('waits past interim responses that come %s', async (_how, packets) => {
    let posts = 0;
    const server = net.createServer({ noDelay: true }, (socket) =>
      socket.unref().on('data', (sent) => {
        if (!sent.toString().endsWith('x')) return;
        posts++;
        void writeEach(socket, packets);
      }),
    );
    await once(keep(server).listen(0, '127.0.0.1'), 'listening');
    const origin = `http://127.0.0.1:${server.address().port}`;

    expect(await post(origin)).toEqual([201, CONTINUE]);
    // The client takes the connection back a moment after the reply, and then uses it again.
    await nextTurn();
    expect(await post(origin)).toEqual([201, CONTINUE]);
    expect(posts).toBe(2);
  });
});
