import { createContext } from 'react';

/** Whether the view has a main heading. Outside a `Page`, a notice such as "Not found" has to be one. */
export const HasTitleContext = createContext(false);
