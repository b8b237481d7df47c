// A stand-in for a partner's ERP, which the guides of the manual call. It keeps nothing on disk.
import { createServer } from 'node:http';

const CREDIT_LIMITS = new Map([
  ['C-1', 1000],
  ['C-2', 100],
]);
/** The number of each order, by the Idempotency-Key that it was created with. */
const orders = new Map();
let isUp = true;

function answer({ method, url, headers }) {
  if (method === 'POST' && (url === '/down' || url === '/up')) {
    isUp = url === '/up';
    return [200, { isUp }];
  }
  if (!isUp) return [503, { error: 'The ERP is down for maintenance.' }];

  if (method === 'POST' && url === '/orders') {
    const key = headers['idempotency-key'];
    if (!orders.has(key)) orders.set(key, `SO-${1001 + orders.size}`);
    return [201, { number: orders.get(key) }];
  }

  if (headers.authorization !== 'Bearer example-token') return [401, { error: 'Wrong token.' }];
  const limit = CREDIT_LIMITS.get(/^\/customers\/(.+)\/credit$/.exec(url)?.[1]);
  return limit === undefined ? [404, { error: 'No such customer.' }] : [200, { limit }];
}

createServer((request, response) => {
  const [status, body] = answer(request);
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(`${JSON.stringify(body)}\n`);
}).listen(4620, '127.0.0.1', () => console.log('The ERP is at http://127.0.0.1:4620'));
