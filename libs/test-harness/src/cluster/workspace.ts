import { join } from 'node:path';

/** `e2e/cluster/run` makes it, outside the checkout, so that no pod finds a package of ours there. */
const folder = process.env.CLUSTER_WORKSPACE ?? '';

export const WORKSPACE = {
  folder,
  /** What the image's working folder holds. */
  image: join(folder, 'image'),
  /** The programs of the other images, and Node. */
  programs: join(folder, 'bin'),
  /** One certificate for every name, which the tests trust. */
  tls: join(folder, 'tls'),
  /** Mounted on `/etc/hosts`. */
  hosts: join(folder, 'hosts'),
};
