version: v2
clean: true
plugins:
  - local: protoc-gen-es
    out: libs/api/src/gen
    opt:
      - target=ts
inputs:
  - directory: proto
  # The standard health, reflection and error protos, from their makers' packages.
  - directory: node_modules/grpc-health-check/proto
  - directory: node_modules/@grpc/reflection/build/proto
    paths:
      - node_modules/@grpc/reflection/build/proto/grpc
  - proto_file: node_modules/google-proto-files/google/rpc/error_details.proto
