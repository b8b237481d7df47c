import { BinaryReader } from '@bufbuild/protobuf/wire';
import { startFakeServer } from '@penstock/test-harness';

/** The field numbers of resource_spans, scope_spans and spans in an OTLP export. */
const PATH_TO_SPANS = [1, 2, 2];

/** An OTLP collector that takes protobuf over HTTP, and only counts. */
export async function startSpanCounter() {
  let spans = 0;
  const server = await startFakeServer(
    ({ bytes }) => {
      spans += count(bytes, PATH_TO_SPANS);
      return {};
    },
    { forget: true },
  );
  return { ...server, spans: () => spans };
}

function count(message: Uint8Array, [field, ...below]: number[]): number {
  const reader = new BinaryReader(message);
  let found = 0;
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (number !== field) {
      reader.skip(wireType);
      continue;
    }
    const inner = reader.bytes();
    found += below.length === 0 ? 1 : count(inner, below);
  }
  return found;
}
