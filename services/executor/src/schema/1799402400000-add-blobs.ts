import { ForwardMigration } from '@penstock/service-kit';

export class AddBlobs extends ForwardMigration {
  readonly name = 'AddBlobs1799402400000';
  readonly sql = `
    -- A large value that a code run has stored.
    create table blobs (
      id uuid primary key,
      organization_id uuid not null,
      run_id uuid not null,
      -- Those of its run and of that one's ancestors. It stays while any of their runs may still read it.
      lineages uuid[] not null,
      -- The S3 bucket that has its chunks. Without one, they are in blob_chunks.
      bucket text,
      -- Its chunks are sealed with the organization's data key.
      is_sealed boolean not null,
      -- These count a chunk before it is stored, so that a crash leaves none that is unknown.
      chunks int not null,
      bytes int not null,
      is_whole boolean not null default false
    );
    create index on blobs (run_id);
    create index on blobs (organization_id) include (bytes);

    create table blob_chunks (
      blob_id uuid not null,
      position int not null,
      content bytea compression lz4 not null,
      primary key (blob_id, position)
    )`;
}
