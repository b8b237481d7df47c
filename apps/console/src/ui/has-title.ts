import { createContext } from 'react';

/** True inside a `Page`, which has the main heading. Elsewhere, a notice such as "Not found" is that heading. */
export const HasTitleContext = createContext(false);
