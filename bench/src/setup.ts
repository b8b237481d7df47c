// The benchmark has no network, so this fetches what it needs beforehand.
import { ensureInstalled } from '@penstock/local-stack';
import { H2LOAD } from './h2load';

ensureInstalled(H2LOAD, console.log);
