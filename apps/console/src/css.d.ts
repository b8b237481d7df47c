import 'react';

declare module 'react' {
  interface CSSProperties {
    '--heat'?: number;
    '--columns'?: number;
  }
}
