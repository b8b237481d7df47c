// The code pipeline's handler with nothing of Penstock's: `node bare.js PORT`.
import { createServer } from 'node:http2';
import { providePromiseWithResolvers } from '@penstock/restate';
import { createEndpointHandler, service } from '@restatedev/restate-sdk';
import { tenSteps } from '../features/bench/ten-steps';

providePromiseWithResolvers();
const services = [service({ name: 'bare', handlers: { run: tenSteps } })];
createServer(createEndpointHandler({ services, logger: () => {} })).listen(
  Number(process.argv[2]),
  '127.0.0.1',
);
