// The floor: Connect on a bare Node server. It parses the order and prints it again, and no more.
import http from 'node:http';
import http2 from 'node:http2';
import { connectNodeAdapter } from '@connectrpc/connect-node';
import { GateService } from '@penstock/api';

const [http1Port, http2Port] = process.argv.slice(2).map(Number);

const handle = connectNodeAdapter({
  acceptCompression: [],
  routes: (router) =>
    router.service(GateService, {
      runGate: ({ inputJson }) => ({ run: { outputJson: JSON.stringify(JSON.parse(inputJson)) } }),
    }),
});

http2.createServer(handle).listen(http2Port, '127.0.0.1', () => {
  http.createServer(handle).listen(http1Port, '127.0.0.1');
});
