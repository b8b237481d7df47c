// A stand-in for a trace collector such as Jaeger, which the tutorial uses. It takes spans as OTLP in
// JSON, and `GET /TRACE_ID` draws the spans of runs, steps and approval requests as a tree.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** History and the services' calls to each other have spans too, which would crowd the picture. */
const SHOWN = /^(?:run |step |end |hitl:)|(?:RunGate|PublishEvent)$/;

const spans = [];

function draw(trace, siblings, indent) {
  return siblings
    .toSorted((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
    .flatMap(({ name, spanId }) => {
      const children = trace.filter(({ parentSpanId }) => parentSpanId === spanId);
      if (!SHOWN.test(name)) return draw(trace, children, indent);
      return [`${indent}${name}\n`, ...draw(trace, children, `${indent}  `)];
    });
}

async function handle(request, response) {
  if (request.method === 'POST') {
    for (const { scopeSpans } of (await json(request)).resourceSpans) {
      for (const scope of scopeSpans) spans.push(...scope.spans);
    }
    return response.end('{}');
  }
  const trace = spans.filter(({ traceId }) => `/${traceId}` === request.url);
  const ids = new Set(trace.map(({ spanId }) => spanId));
  const roots = trace.filter(({ parentSpanId }) => !ids.has(parentSpanId));
  response.end(draw(trace, roots, '').join('') || 'No span of that trace has arrived.\n');
}

createServer((request, response) => {
  handle(request, response).catch(() => response.writeHead(400).end());
}).listen(4318, '127.0.0.1', () => console.log('The collector is at http://127.0.0.1:4318'));
