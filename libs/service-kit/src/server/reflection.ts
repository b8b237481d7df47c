import { toBinary, type DescFile } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { Code, type ConnectRouter } from '@connectrpc/connect';
import { PUBLIC_SERVICES } from '@penstock/api';
import { file_error_details } from '@penstock/api/gen/error_details_pb';
import * as v1 from '@penstock/api/gen/grpc/reflection/v1/reflection_pb';
import * as v1alpha from '@penstock/api/gen/grpc/reflection/v1alpha/reflection_pb';
import { Health } from '@penstock/api/gen/health/v1/health_pb';

type Question = (v1.ServerReflectionRequest | v1alpha.ServerReflectionRequest)['messageRequest'];

const SERVICES = [...PUBLIC_SERVICES, Health, v1.ServerReflection, v1alpha.ServerReflection];
const FILES = withDependencies([...SERVICES.map(({ file }) => file), file_error_details]);
const TYPES = FILES.flatMap((file) => [...nestedTypes(file)]);
const EXTENSIONS = TYPES.filter((type) => type.kind === 'extension');

/**
 * Describes all public services, whichever process is asked, so one address is enough for a tool.
 */
export function registerReflection(router: ConnectRouter): void {
  router.service(v1.ServerReflection, { serverReflectionInfo });
  router.service(v1alpha.ServerReflection, { serverReflectionInfo });
}

async function* serverReflectionInfo(
  requests: AsyncIterable<{ host: string; messageRequest: Question }>,
) {
  for await (const { host, messageRequest } of requests) {
    yield { validHost: host, messageResponse: answer(messageRequest) };
  }
}

function answer(question: Question) {
  switch (question.case) {
    case 'listServices': {
      const service = SERVICES.map(({ typeName }) => ({ name: typeName }));
      return { case: 'listServicesResponse', value: { service } } as const;
    }
    case 'fileByFilename':
      return describe(FILES.find(({ proto }) => proto.name === question.value));
    case 'fileContainingSymbol':
      return describe(fileOfSymbol(question.value));
    case 'fileContainingExtension': {
      const { containingType, extensionNumber } = question.value;
      const extension = extensionsOf(containingType).find(
        ({ number }) => number === extensionNumber,
      );
      return describe(extension?.file);
    }
    case 'allExtensionNumbersOfType': {
      const extensionNumber = extensionsOf(question.value).map(({ number }) => number);
      const value = { baseTypeName: question.value, extensionNumber };
      return { case: 'allExtensionNumbersResponse', value } as const;
    }
    default:
      return describe(undefined);
  }
}

function describe(file: DescFile | undefined) {
  if (!file) {
    const value = { errorCode: Code.NotFound, errorMessage: 'There is no such file or symbol.' };
    return { case: 'errorResponse', value } as const;
  }
  const fileDescriptorProto = withDependencies([file]).map(({ proto }) =>
    toBinary(FileDescriptorProtoSchema, proto),
  );
  return { case: 'fileDescriptorResponse', value: { fileDescriptorProto } } as const;
}

/** A method or a field is found through the type that holds it. */
function fileOfSymbol(symbol: string): DescFile | undefined {
  return TYPES.find(({ typeName }) => symbol === typeName || symbol.startsWith(`${typeName}.`))
    ?.file;
}

function extensionsOf(typeName: string) {
  return EXTENSIONS.filter(({ extendee }) => extendee.typeName === typeName);
}

function withDependencies(files: DescFile[]): DescFile[] {
  const all = new Set(files);
  for (const file of all) for (const dependency of file.dependencies) all.add(dependency);
  return [...all];
}
