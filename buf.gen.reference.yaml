# The reference of RPCs and messages. `npm run generate` runs this after buf.gen.yaml, whose code the plugin uses.
version: v2
clean: true
plugins:
  - local: [jiti, apps/reference/src/rpc/plugin.ts]
    out: docs/reference/api/rpc
    # Pages link to each other, so one call must see every file.
    strategy: all
    opt:
      - target=ts
inputs:
  - directory: proto
