import { fromBinary, type FileRegistry } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, type FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import {
  Code,
  ConnectError,
  createClient,
  type CallOptions,
  type Transport,
} from '@connectrpc/connect';
import { linkDescriptors } from '@penstock/api/descriptors';
import * as v1 from '@penstock/api/gen/grpc/reflection/v1/reflection_pb';
import * as v1alpha from '@penstock/api/gen/grpc/reflection/v1alpha/reflection_pb';

const MOST_FILES = 1000;

type Question = { case: 'fileContainingSymbol' | 'fileByFilename'; value: string };

/** Asks a server for the types of one of its services. It throws a `ConnectError` with gRPC's status. */
export async function reflect(
  transport: Transport,
  service: string,
  options: CallOptions,
): Promise<FileRegistry> {
  const message = 'The server has no reflection. Give the connection a descriptor set';
  let fault = new ConnectError(message, Code.Unimplemented);
  for (const { ServerReflection } of [v1, v1alpha]) {
    const client = createClient(ServerReflection, transport);
    const ask = async (messageRequest: Question) => {
      const files: FileDescriptorProto[] = [];
      for await (const { messageResponse: answer } of client.serverReflectionInfo(
        only({ messageRequest }),
        options,
      )) {
        if (answer.case !== 'fileDescriptorResponse') continue;
        files.push(
          ...answer.value.fileDescriptorProto.map((bytes) =>
            fromBinary(FileDescriptorProtoSchema, bytes),
          ),
        );
      }
      return files;
    };
    try {
      return linkDescriptors(await filesOf(service, ask));
    } catch (error) {
      if (!(error instanceof ConnectError) || options.signal?.aborted) throw error;
      // Some servers and proxies reset the stream of a service that they do not know.
      if (error.code !== Code.Unimplemented) fault = error;
    }
  }
  throw fault;
}

/** Most servers send a file with all that it imports, and the others are asked for each. */
async function filesOf(
  service: string,
  ask: (question: Question) => Promise<FileDescriptorProto[]>,
) {
  const files = new Map<string, FileDescriptorProto>();
  const add = (found: FileDescriptorProto[]) => found.forEach((file) => files.set(file.name, file));
  add(await ask({ case: 'fileContainingSymbol', value: service }));
  for (const { dependency } of files.values()) {
    for (const name of dependency) {
      if (files.has(name) || name.startsWith('google/protobuf/') || files.size > MOST_FILES) {
        continue;
      }
      add(await ask({ case: 'fileByFilename', value: name }));
    }
  }
  return [...files.values()];
}

async function* only<T>(value: T): AsyncGenerator<T> {
  yield value;
}
