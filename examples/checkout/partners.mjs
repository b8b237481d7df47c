// Stands in for the two systems that the checkout gate asks: an ERP over gRPC, and a fraud service over HTTP.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';

export async function startPartners({ erpPort = 0, riskPort = 0 } = {}) {
  const protos = loadSync(fileURLToPath(new URL('credit.proto', import.meta.url)), {
    defaults: true,
  });
  const erp = new grpc.Server();
  erp.addService(protos['erp.v1.Credit'], {
    GetLimit: ({ request }, answer) =>
      answer(null, { limit: request.taxId.length === 14 ? 50_000 : 2000 }),
  });
  new ReflectionService(protos).addToServer(erp);
  const bound = await promisify(erp.bindAsync.bind(erp))(
    `127.0.0.1:${erpPort}`,
    grpc.ServerCredentials.createInsecure(),
  );

  const risk = createServer(({ url }, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ score: url.endsWith('.invalid') ? 0.95 : 0.1 }));
  });
  await once(risk.listen(riskPort, '127.0.0.1'), 'listening');

  return {
    urls: { erp: `http://127.0.0.1:${bound}`, risk: `http://127.0.0.1:${risk.address().port}` },
    close() {
      erp.forceShutdown();
      risk.closeAllConnections();
      risk.close();
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { urls } = await startPartners({ erpPort: 4611, riskPort: 4612 });
  console.log(`The ERP is at ${urls.erp}, and the fraud service at ${urls.risk}.`);
}
